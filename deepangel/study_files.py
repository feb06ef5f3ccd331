"""What the commands on studies share: names, and protocol files with their pictures."""

from pathlib import Path

from pydantic import ValidationError
from sqlalchemy.orm import Session

from app.ground.errors import NotFound, Unreadable, UserError, first_problem
from app.ground.writing import Outputs, write_whole
from app.media import store
from app.studies import protocol_file, texts
from app.studies import service as studies
from app.studies.protocol import Protocol
from app.studies.recruiting import Recruiting
from app.tables.studies import Study


def recruiting_for(name: str, *, on_home_page: bool = False) -> Recruiting:
    try:
        return Recruiting(title=name, on_home_page=on_home_page)
    except ValidationError as error:
        raise Unreadable(first_problem(error.errors())) from error


def study_named(db: Session, name: str) -> Study:
    if (study := studies.named(db, name)) is None:
        raise NotFound(f"There is no study called “{name}”. See `deepangel study list`.")
    return studies.by_slug(db, study.slug, lock=True)


def whereabouts(study: Study) -> str:
    if study.state == "open":
        return f"It is open at /s/{study.slug}"
    state = "a draft" if study.state == "draft" else "closed,"
    return f"It is {state} at /research/studies/{study.slug}"


def protocol_from(source: str) -> tuple[Protocol, dict[str, Path]]:
    """A template, or a file with those of its pictures that are beside it."""
    if source in protocol_file.TEMPLATES:
        return protocol_file.template(source), {}
    if not (path := Path(source)).is_file():
        raise NotFound(
            f"“{source}” is neither a file nor a template. The templates are "
            f"{', '.join(protocol_file.TEMPLATES)}."
        )
    with path.open("rb") as file:
        protocol = protocol_file.read(protocol_file.text_of(file, source), source)
    pictures = {}
    for name in texts.pictures_named(protocol):
        # A protocol may come from a stranger, and must not publish files from elsewhere.
        found = (path.parent / name).resolve()
        if found.is_relative_to(path.parent.resolve()) and found.is_file():
            pictures[name] = found
    return protocol, pictures


def keep_pictures(db: Session, study: Study, pictures: dict[str, Path]) -> None:
    """One that an export wrote stays as it is: encoded again, it would count as a change."""
    known = texts.pictures_of(db, study)
    for name, path in pictures.items():
        if name not in known or store.get(known[name]) != path.read_bytes():
            try:
                jpeg = texts.for_a_page(path.read_bytes())
            except UserError as error:
                raise Unreadable(f"{path}: {error}") from error
            texts.keep_picture(db, study, name, jpeg)


def write_protocol(path: Path, text: str, picture_keys: dict[str, str]) -> None:
    if pictures := {name: store.get(key) for name, key in picture_keys.items()}:
        Outputs.of("study export", path.parent).write(pictures)
    write_whole(path, text.encode())

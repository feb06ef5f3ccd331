"""A protocol's Markdown as HTML, and the pictures in it."""

import io
import re
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.ground.errors import Conflict, Unreadable
from app.media import encoding, store
from app.media.photos import decode
from app.studies.protocol import Protocol
from app.studies.service import has_data, protocol_of
from app.tables.studies import PagePicture, Study

MOST_PICTURES = 200
_FILE_NAME = re.compile(r"[^\x00-\x1f\\]{1,250}")

# HTML in a text stays text.
_markdown = MarkdownIt("js-default", {"breaks": True})


def _inline(tokens: list[Token], kind: str) -> list[Token]:
    return [child for token in tokens for child in token.children or () if child.type == kind]


def _name_of(picture: Token) -> str:
    return unquote(str(picture.attrs["src"]))


def pictures_named(protocol: Protocol) -> list[str]:
    found = (_inline(_markdown.parse(text), "image") for text in protocol.texts)
    return list(dict.fromkeys(_name_of(picture) for pictures in found for picture in pictures))


def pictures_of(db: Session, study: Study) -> dict[str, str]:
    """Their keys in the store, by name."""
    rows = select(PagePicture.name, PagePicture.key).filter_by(study_id=study.id)
    return dict(db.execute(rows.order_by(PagePicture.name)).all())


def pictures_awaited(db: Session, study: Study) -> list[str]:
    """Those that a text shows, and that have not been added."""
    known = pictures_of(db, study)
    return [name for name in pictures_named(protocol_of(study)) if name not in known]


def as_html(db: Session, study: Study, text: str) -> Markup:
    """A picture's address cannot be guessed, so one arm cannot look up another's tutorial."""
    tokens = _markdown.parse(text)
    if pictures := _inline(tokens, "image"):
        keys = pictures_of(db, study)
        for picture in pictures:
            picture.attrs["src"] = f"/s/{study.slug}/pictures/{keys.get(_name_of(picture))}.jpg"
    for link in _inline(tokens, "link_open"):
        link.attrs |= {"target": "_blank", "rel": "noopener"}
    return Markup(_markdown.renderer.render(tokens, _markdown.options, {}))


def for_a_page(file: bytes) -> bytes:
    """Upright, light, and without the file's metadata."""
    return encoding.preview(decode(io.BytesIO(file)))


def keep_picture(db: Session, study: Study, name: str, jpeg: bytes) -> None:
    """Its name is a path below the protocol's file, where an export writes it."""
    known, path = pictures_of(db, study), PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not _FILE_NAME.fullmatch(name):
        raise Unreadable(f"“{name}” cannot be a picture's name.")
    if name in known and known[name] != store.put(db, jpeg):
        _refuse_if_frozen(db, study)
    if name not in known and len(known) >= MOST_PICTURES:
        raise Conflict(f"A study's pages can have {MOST_PICTURES} pictures.")
    store.release(db, known.get(name))
    db.merge(PagePicture(study_id=study.id, name=name, key=store.put(db, jpeg)))


def add_picture(db: Session, study: Study, file_name: str, jpeg: bytes) -> None:
    """It takes a name that a text is waiting for, and never the place of another picture."""
    _refuse_if_frozen(db, study)
    known, key, file = pictures_of(db, study), store.put(db, jpeg), PurePosixPath(file_name)
    fitting = (
        name for name in pictures_awaited(db, study) if PurePosixPath(name).name == file.name
    )
    numbered = (f"{file.stem}-{number}{file.suffix}" for number in range(2, len(known) + 3))
    name = next(one for one in (*fitting, file.name, *numbered) if known.get(one, key) == key)
    keep_picture(db, study, name, jpeg)


def remove_picture(db: Session, study: Study, name: str) -> None:
    _refuse_if_frozen(db, study)
    if study.state == "open" and name in pictures_named(protocol_of(study)):
        raise Conflict(f"The study is open, and a text shows “{name}”. Take it out of there first.")
    gone = delete(PagePicture).filter_by(study_id=study.id, name=name)
    store.release(db, *db.scalars(gone.returning(PagePicture.key)))


def _refuse_if_frozen(db: Session, study: Study) -> None:
    if has_data(db, study):
        raise Conflict("This study has participants, so the pictures in its texts are frozen.")


def line_for(name: str) -> str:
    """The Markdown that shows a picture. Letters of any script stay readable."""
    address = re.sub(r"[^\w/]", lambda sign: quote(sign[0]), name)
    return f"![Say what it shows]({address})"

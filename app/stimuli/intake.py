"""Lists what a source holds, as the items of a build. No picture is decoded here."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from sqlalchemy.orm import Session

from app.ground.errors import TooLarge, Unreadable
from app.ground.spreadsheets import JSON, SUFFIXES, read_rows
from app.media import listing, store
from app.media.listing import Skipped, on_disk, pictures_among, same_name
from app.media.uploaded import Uploaded
from app.tables.build_notes import Facts
from app.tables.stimuli import BuildItem, Step

CONTROL_RATING = 9
MANIFESTS = {f"manifest{suffix}" for suffix in SUFFIXES if suffix not in JSON}
PAIR_NAME = re.compile(r"(.*)_([ab])(\.[^./]*)?", re.IGNORECASE | re.DOTALL)


class Folder(listing.Folder):
    """Files on the worker's disk, which stay where they are."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.resolve())

    def find(self, name: str) -> str:
        path = on_disk(self.path / name)
        if not os.path.lexists(path):
            raise Unreadable(f"There is no file {name}.")
        return Path(os.path.relpath(path, self.path)).as_posix()

    def place(self, role: str, name: str) -> dict[str, str]:
        if name != _storable(name):
            raise Unreadable("Its name is not valid Unicode. Rename it.")
        return {f"{role}_at": str(self.path / name)}


class Stored:
    """Uploaded files, which go into the media store."""

    def __init__(self, db: Session, files: Uploaded) -> None:
        self.db, self.names, self.read, self.find = db, files.names, files.read, files.find

    def place(self, role: str, name: str) -> dict[str, str]:
        return {f"{role}_key": store.put(self.db, self.read(name))}


Files = Folder | Stored


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _item(files: Files, step: Step, name: str, facts: Facts, **roles: str) -> BuildItem:
    item = BuildItem(name=_storable(name)[-200:], step=step, facts=facts)
    try:
        for role, file in roles.items():
            for column, value in files.place(role, files.find(file)).items():
                setattr(item, column, value)
    except (Unreadable, TooLarge) as error:
        item.outcome, item.note = "failed", _storable(str(error))
        item.photo_key = item.erased_key = None
    return item


def _skipped(step: Step, files: Iterable[Skipped]) -> Iterator[BuildItem]:
    for name, reason in files:
        name, reason = _storable(name)[-200:], _storable(reason)
        yield BuildItem(name=name, step=step, outcome="skipped", note=reason)


def photos(files: Files, step: Step) -> Iterator[BuildItem]:
    names, skipped = pictures_among(files)
    for name in names:
        yield _item(files, step, name, Facts(), photo=name)
    yield from _skipped(step, skipped)


def pairs(files: Files, manifest: str | None = None) -> Iterator[BuildItem]:
    """From a manifest if there is one, and otherwise from names that end in `_a` and `_b`."""
    # Beside a manifest that the user named, other files are none of our business.
    pictures, skipped = ([], []) if manifest else pictures_among(files)
    found = [name for name, _ in skipped if PurePosixPath(name).name.lower() in MANIFESTS]
    if manifests := [manifest] if manifest else found:
        listed = [pair for name in manifests for pair in _in_manifest(files, name)]
        reason = "The manifest does not list it."
    else:
        # The 2019 release's tables number the pictures differently, so nothing is joined to them.
        listed = list(_by_name(pictures))
        reason = "It has no partner of its own. Name a pair like 1_a.jpg and 1_b.jpg."
    used = set(manifests)
    for name, facts, original, erased in listed:
        yield _item(files, "pair", name, facts, photo=original, erased=erased)
        for file in (original, erased):
            with suppress(Unreadable):
                used.add(files.find(file))
    skipped += [Skipped(name, reason) for name in pictures]
    yield from _skipped("pair", (one for one in skipped if one.name not in used))


class _Pair(NamedTuple):
    name: str
    facts: Facts
    original: str
    erased: str


def _by_name(pictures: list[str]) -> Iterator[_Pair]:
    halves: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for match in filter(None, map(PAIR_NAME.fullmatch, pictures)):
        halves[same_name(match[1])].setdefault(match[2].lower(), match[0])
    return (
        _Pair(two["b"], Facts(), two["a"], two["b"]) for two in halves.values() if len(two) == 2
    )


def _in_manifest(files: Files, manifest: str) -> Iterator[_Pair]:
    def beside(name: str) -> str:
        path = posixpath.join(posixpath.dirname(manifest), name.replace("\\", "/"))
        return posixpath.normpath(path)

    for line, row in read_rows(files.read(manifest), manifest, {"file", "erased"}).items():
        if "file" not in row or "erased" not in row:
            raise Unreadable(f"{manifest}, line {line}: a pair needs both file and erased.")
        facts = _facts_in(row, f"{manifest}, line {line}")
        yield _Pair(row["erased"], facts, beside(row["file"]), beside(row["erased"]))


def _facts_in(row: dict[str, str], where: str) -> Facts:
    def number(column: str) -> int | None:
        if column not in row:
            return None
        if match := re.fullmatch(r"(\d{1,4})([.,]0*)?", row[column]):
            return int(match[1])
        raise Unreadable(f"{where}: {column} “{row[column]}” is no whole number.")

    rating, removed = number("rating"), number("objects_removed")
    if rating == CONTROL_RATING:
        rating, removed = None, 0
    elif rating not in (None, 1, 2, 3, 4, 5):
        raise Unreadable(f"{where}: a rating is 1 to 5, or 9 for a control.")
    return Facts(
        credit=row.get("credit"),
        licence=row.get("licence"),
        inpainter=row.get("inpainter"),
        object_class=row.get("object", "").lower() or None,
        objects_removed=removed,
        rating=rating,
    )

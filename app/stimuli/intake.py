"""Lists what a source holds, as the items of a build. No picture is decoded here."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from sqlalchemy.orm import Session

from app.ground.errors import TooLarge, Unreadable
from app.ground.spreadsheets import read_rows
from app.media import store
from app.media.photos import is_photo_name
from app.media.uploaded import Uploaded
from app.tables.stimuli import BuildItem, Step

CONTROL_RATING = 9


class Folder:
    """Files on the worker's disk, which stay where they are."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()

    def names(self) -> list[str]:
        return sorted(
            p.relative_to(self.path).as_posix() for p in self.path.rglob("*") if p.is_file()
        )

    def read(self, name: str) -> bytes:
        return (self.path / name).read_bytes()

    def place(self, role: str, name: str) -> dict[str, str]:
        return {f"{role}_at": str(self.path / name)}


class Stored:
    """Uploaded files, which go into the media store."""

    def __init__(self, db: Session, files: Uploaded) -> None:
        self.db, self.names, self.read = db, files.names, files.read

    def place(self, role: str, name: str) -> dict[str, str]:
        return {f"{role}_key": store.put(self.db, self.read(name))}


Files = Folder | Stored


def _item(
    files: Files, step: Step, name: str, facts: dict[str, Any], **roles: str | None
) -> BuildItem:
    item = BuildItem(name=name[-200:], step=step, facts=facts)
    try:
        for role, file in roles.items():
            for column, value in (files.place(role, file) if file else {}).items():
                setattr(item, column, value)
    except (Unreadable, TooLarge) as error:
        item.outcome, item.note = "failed", str(error)
        item.photo_key = item.erased_key = None
    return item


def photos(files: Files, step: Step) -> Iterator[BuildItem]:
    for name in filter(is_photo_name, files.names()):
        yield _item(files, step, name, {}, photo=name)


def pairs(files: Files, manifest: str | None = None) -> Iterator[BuildItem]:
    """From a manifest if there is one, and otherwise from names that end in `_a` and `_b`."""
    names = [] if manifest else files.names()
    found = [name for name in names if PurePosixPath(name).name.lower() == "manifest.csv"]
    if manifests := [manifest] if manifest else found:
        for name in manifests:
            yield from _pairs_in_manifest(files, name)
        return
    # The 2019 release's tables number the pictures differently, so nothing is joined to them.
    by_stem = {posixpath.splitext(name)[0].lower(): name for name in filter(is_photo_name, names)}
    for stem, name in by_stem.items():
        if stem.endswith("_b") and (original := by_stem.get(f"{stem[:-2]}_a")):
            yield _item(files, "pair", name, {}, photo=original, erased=name)


def _pairs_in_manifest(files: Files, manifest: str) -> Iterator[BuildItem]:
    def beside(name: str | None) -> str | None:
        path = posixpath.join(posixpath.dirname(manifest), (name or "").replace("\\", "/"))
        return name and posixpath.normpath(path)

    for line, row in read_rows(files.read(manifest), manifest, {"file", "erased"}).items():
        if "file" not in row or "erased" not in row:
            raise Unreadable(f"{manifest}, line {line}: a pair needs both file and erased.")
        facts: dict[str, Any] = {key: row.get(key) for key in ("credit", "licence", "inpainter")}
        facts["object_class"] = row.get("object", "").lower() or None
        for column in ("rating", "objects_removed"):
            if not (
                match := re.fullmatch(r"(\d{1,4})([.,]0*)?|N/?A|NaN|", row.get(column, ""), re.I)
            ):
                raise Unreadable(
                    f"{manifest}, line {line}: {column} “{row[column]}” is no whole number."
                )
            facts[column] = int(match[1]) if match[1] else None
        if facts["rating"] == CONTROL_RATING:
            facts |= {"rating": None, "objects_removed": 0}
        elif facts["rating"] not in (None, 1, 2, 3, 4, 5):
            raise Unreadable(f"{manifest}, line {line}: a rating is 1 to 5, or 9 for a control.")
        yield _item(
            files,
            "pair",
            row["erased"],
            facts,
            photo=beside(row["file"]),
            erased=beside(row["erased"]),
        )

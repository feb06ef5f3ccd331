"""Tables that list ready-made pictures: erasures with their originals, or labelled pictures."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from app.ground.errors import Unreadable
from app.ground.spreadsheets import JSON, SUFFIXES, NoHeader, read_rows
from app.stimuli import labels
from app.tables.build_notes import Facts
from app.tables.stimuli import Step

NAMES = {
    stem + suffix
    for stem in ("manifest", "labels", "metadata")
    for suffix in SUFFIXES
    if suffix not in JSON
}
FILE_COLUMNS = ("file", "filename", "file_name", "path", "image")
# With one of the last three, the labels may come from the folders.
SECOND_COLUMNS = ("erased", *labels.COLUMNS, "source", "scene", "explanation")
NEEDS = "the columns file + label, or file + erased"
CONTROL_RATING = 9
MOST_TAGS, LONGEST_TAG = 50, 2000

Row = dict[str, str]


class Entry(NamedTuple):
    """A picture to add. `files` has its `photo`, and for a pair also the `erased` one."""

    name: str
    step: Step
    facts: Facts
    files: dict[str, str]
    problem: str | None = None


def is_named_as_one(name: str) -> bool:
    return PurePosixPath(name).name.lower() in NAMES


def labelled(name: str, filed: labels.Filed, facts: Facts) -> Entry:
    known = {"source": filed.source, "scene": labels.scene_of(name)}
    tags = {tag: value for tag, value in known.items() if value} | facts.tags
    return Entry(name, filed.label, facts.model_copy(update={"tags": tags}), {"photo": name})


def entries(manifest: str, content: bytes) -> list[Entry]:
    layouts = ({first, second} for first in FILE_COLUMNS for second in SECOND_COLUMNS)
    try:
        rows = read_rows(content, manifest, *layouts)
    except NoHeader as error:
        raise NoHeader(f"{manifest} needs a header line with {NEEDS}.", error.widest) from error
    columns = {column for row in rows.values() for column in row}
    file = next((column for column in FILE_COLUMNS if column in columns), "file")
    for row in rows.values():
        row |= {name: row[name].replace("\\", "/") for name in row.keys() & {file, "erased"}}
    placed = {f"{manifest}, line {line}": row for line, row in rows.items()}
    if "erased" in columns:
        found = [_pair(row, file, where) for where, row in placed.items()]
    else:
        found = list(_singles(placed, file, next(filter(columns.__contains__, labels.COLUMNS), "")))

    def beside(name: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(manifest), name))

    return [
        one._replace(files={role: beside(name) for role, name in one.files.items()})
        for one in found
    ]


def _singles(rows: dict[str, Row], file: str, label_column: str) -> Iterator[Entry]:
    folders = labels.by_folder([row[file] for row in rows.values() if file in row])
    for where, row in rows.items():
        name = row.pop(file, "")
        filed = folders.get(name)
        if label_column in row:
            label = labels.in_cell(label_column, row.pop(label_column), where)
            filed = labels.Filed(label, filed.source if filed else None)
        if name and filed:
            yield labelled(name, filed, _facts(row, where))
        else:
            problem = "It has no label." if name else "It names no file."
            yield Entry(name or where, "real", Facts(), {"photo": name}, problem)


def _pair(row: Row, file: str, where: str) -> Entry:
    def number(column: str) -> int | None:
        if (cell := row.pop(column, None)) is None:
            return None
        if match := re.fullmatch(r"(\d{1,4})([.,]0*)?", cell):
            return int(match[1])
        raise Unreadable(f"{where}: {column} “{cell}” is no whole number.")

    if file not in row or "erased" not in row:
        raise Unreadable(f"{where}: a pair needs both file and erased.")
    files = {"photo": row.pop(file), "erased": row.pop("erased")}
    rating, removed = number("rating"), number("objects_removed")
    if rating == CONTROL_RATING:
        rating, removed = None, 0
    elif rating not in (None, 1, 2, 3, 4, 5):
        raise Unreadable(f"{where}: a rating is 1 to 5, or 9 for a control.")
    if "__" in PurePosixPath(files["erased"]).name:
        row.setdefault("scene", labels.scene_of(files["erased"]))
    erasure = {
        "inpainter": row.pop("inpainter", None),
        "object_class": row.pop("object", "").lower() or None,
        "objects_removed": removed,
        "rating": rating,
    }
    return Entry(files["erased"], "pair", _facts(row, where).model_copy(update=erasure), files)


def _facts(row: Row, where: str) -> Facts:
    """What is left of the row becomes tags."""
    if any("\0" in column + cell for column, cell in row.items()):
        raise Unreadable(f"{where}: there is a NUL character. Save the file as “CSV UTF-8”.")
    credit, licence = row.pop("credit", None), row.pop("licence", row.pop("license", None))
    if len(row) > MOST_TAGS or any(len(cell) > LONGEST_TAG for cell in row.values()):
        raise Unreadable(
            f"{where}: a picture may have {MOST_TAGS} tags of {LONGEST_TAG:,} characters each."
        )
    tags = {column.casefold(): cell for column, cell in row.items()}
    return Facts(credit=credit, licence=licence, tags=tags)

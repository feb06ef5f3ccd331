"""Which files of a folder or an upload are pictures, and why each of the others is skipped."""

import logging
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Protocol

from app.ground.errors import TooLarge, Unreadable

log = logging.getLogger(__name__)

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".hif"}
SUFFIXES |= {".gif", ".tif", ".tiff", ".bmp"}
# These begin like TIFFs, but only their thumbnails would be read.
CAMERA_RAW = {".dng", ".nef", ".nrw", ".cr2", ".cr3", ".arw", ".orf", ".rw2", ".raf", ".pef"}
SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|II[*+]\0|MM\0[*+]|BM....\0{4}"
    rb"|....ftyp(avi[fs]|he[iv][cxms]|m[is]f1)",
    re.DOTALL,
)
SIGNATURE_BYTES = 12
LITTER = re.compile(
    r"(^|/)(__MACOSX/|@eaDir/|\._|~\$|(Thumbs\.db|desktop\.ini|Icon\r)$)|:Zone\.Identifier$", re.I
)
HIDDEN = re.compile(r"(^|/)\.(?!\./)")


class Skipped(NamedTuple):
    name: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


class Files(Protocol):
    def names(self) -> list[str]: ...

    def read(self, name: str, most: int | None = None) -> bytes: ...


def say_skipped(name: object, reason: object) -> None:
    """A command's way. The site keeps the same with its results."""
    log.warning("Skipped %s: %s", name, reason)


def same_name(name: str) -> str:
    """Equal for names that only letter case or Unicode normalisation tells apart."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())


def stem_of(picture: Path) -> str:
    """In `scan.001` and `scan.002`, what follows the dot is no ending."""
    return picture.stem if picture.suffix.lower() in SUFFIXES else picture.name


def is_litter(name: str) -> bool:
    """What systems and tools leave in folders. A hidden picture may be someone's own."""
    hidden = HIDDEN.search(name) and PurePosixPath(name).suffix.lower() not in SUFFIXES
    return bool(hidden or LITTER.search(name))


def pictures_among(files: Files) -> tuple[list[str], list[Skipped]]:
    pictures, skipped = [], []
    for name in files.names():
        if is_litter(name):
            continue
        if reason := _why_not(files, name):
            skipped.append(Skipped(name, reason))
        else:
            pictures.append(name)
    return pictures, skipped


def _why_not(files: Files, name: str) -> str | None:
    """What is named as a picture is left to the decoder, which says what is wrong with it."""
    suffix = PurePosixPath(name).suffix.lower()
    if HIDDEN.search(name):
        return "It is hidden, as its name or its folder's begins with a dot."
    if suffix in CAMERA_RAW:
        return "It is a camera's raw file. Export it as a JPEG or TIFF."
    try:
        if suffix in SUFFIXES or SIGNATURE.match(files.read(name, SIGNATURE_BYTES)):
            return None
    except (Unreadable, TooLarge) as error:
        return str(error)
    if suffix == ".zip":
        return "It is a ZIP. Unpack it first."
    return "It is not a picture that we can read."


def with_reasons(refusal: str, skipped: Iterable[Skipped | str]) -> str:
    """For when nothing is left, so that there is no result to list the skipped files in."""
    lines = list(map(str, skipped))
    more = [f"And {len(lines) - 20:,} more."] * (len(lines) > 20)
    return " ".join([refusal, *(f"Skipped {line}" for line in lines[:20]), *more])


class Spellings:
    """Finds the file that a manifest means, though it was written on another system."""

    def __init__(self, names: Iterable[str]) -> None:
        self.alike = defaultdict(list)
        for name in names:
            self.alike[same_name(name)].append(name)

    def find(self, name: str) -> str | None:
        found = self.alike.get(same_name(name), [])
        if name in found:
            return name
        if len(found) > 1:
            raise Unreadable(f"{name} could be {' or '.join(sorted(found))}.")
        return found[0] if found else None


def on_disk(path: Path) -> Path:
    """The path as the disk spells it, or as it came if there is no such file."""
    if os.path.lexists(path) or path == path.parent:
        return path
    folder = on_disk(path.parent)
    try:
        found = _spellings_in(folder.absolute(), folder.stat().st_mtime_ns).find(path.name)
    except (OSError, ValueError):
        return path
    return folder / (found or path.name)


@lru_cache(64)
def _spellings_in(folder: Path, changed_at: int) -> Spellings:
    return Spellings(path.name for path in folder.iterdir())


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def names(self) -> list[str]:
        found = _within(self.path, {self.path.resolve()})
        return sorted(path.relative_to(self.path).as_posix() for path in found)

    def read(self, name: str, most: int | None = None) -> bytes:
        path = self.path / name
        try:
            if path.is_dir():
                next(path.iterdir(), None)  # to learn why it was not entered
            if path.exists() and not path.is_file():
                raise Unreadable("It is a pipe, a device, or a link to a folder around it.")
            with path.open("rb") as file:
                return file.read(most)
        except OSError as error:
            raise Unreadable(f"{error.strerror}.") from error


def _within(folder: Path, around: set[Path]) -> Iterator[Path]:
    """Follows links. A folder that cannot be entered is listed like a file, so that it is named."""
    for path in folder.iterdir():
        if path.is_dir() and os.access(path, os.R_OK | os.X_OK) and path.resolve() not in around:
            yield from _within(path, around | {path.resolve()})
        else:
            yield path


def photos_in(folder: Path) -> list[Path]:
    pictures, skipped = pictures_among(Folder(folder))
    for name, reason in skipped:
        say_skipped(folder / name, reason)
    return sorted(folder / name for name in pictures)

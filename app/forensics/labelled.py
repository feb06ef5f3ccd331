"""Labelled sets: pictures filed as `real/<source>/…` and `fake/<source>/…`."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from app.ground.errors import Unreadable
from app.media.photos import is_photo_name, photos_in

LAYOUT = "real/<source>/… and fake/<source>/…"


@dataclass(frozen=True)
class Example:
    name: str
    is_fake: bool
    source: str

    @property
    def group(self) -> str:
        """Pictures of one prompt or scene share the part of their name before `__`."""
        return PurePosixPath(self.name).stem.partition("__")[0].lower()

    @property
    def mark(self) -> int:
        """Recognises the scene in another copy of its set."""
        return number_from(f"{self.is_fake} {self.source} {self.group}")


def number_from(text: str) -> int:
    """The same on every machine, unlike `hash`."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:4])


def example_named(name: str) -> Example:
    """Folders above `real` and `fake` are ignored, as a ZIP often adds one."""
    folders = PurePosixPath(name).parts[:-1]
    for at, folder in enumerate(folders):
        if (label := folder.lower()) in ("real", "fake"):
            return Example(name, label == "fake", (*folders[at + 1 :], label)[0])
    raise Unreadable(f"{name} is in neither real/ nor fake/. The layout is {LAYOUT}.")


def examples_named(names: Iterable[str], where: str) -> list[Example]:
    examples = [example_named(name) for name in filter(is_photo_name, names)]
    for label in ("real", "fake"):
        if not any(one.is_fake == (label == "fake") for one in examples):
            raise Unreadable(f"{where} has no {label} pictures. The layout is {LAYOUT}.")
    return examples


def examples_in(folder: Path) -> list[Example]:
    names = (path.relative_to(folder).as_posix() for path in photos_in(folder))
    return examples_named(names, str(folder))

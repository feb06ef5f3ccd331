"""Labelled sets: pictures filed as `real/<source>/…` and `fake/<source>/…`."""

import hashlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from app.ground.errors import Unreadable
from app.media.listing import Files, Folder, Skipped, pictures_among, say_skipped, with_reasons
from app.stimuli.labels import scene_of

LAYOUT = "real/<source>/… and fake/<source>/…"


@dataclass(frozen=True)
class Example:
    name: str
    is_fake: bool
    source: str

    @property
    def group(self) -> str:
        return scene_of(self.name)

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
    raise Unreadable("It is in neither real/ nor fake/.")


def examples_among(files: Files, where: str) -> tuple[list[Example], list[Skipped]]:
    names, skipped = pictures_among(files)
    examples = []
    for name in names:
        try:
            examples.append(example_named(name))
        except Unreadable as error:
            skipped.append(Skipped(name, str(error)))
    for label in ("real", "fake"):
        if not any(one.is_fake == (label == "fake") for one in examples):
            refusal = f"{where} has no {label} pictures. The layout is {LAYOUT}."
            raise Unreadable(with_reasons(refusal, skipped))
    return examples, skipped


def examples_in(folder: Path) -> list[Example]:
    examples, skipped = examples_among(Folder(folder), str(folder))
    for name, reason in skipped:
        say_skipped(folder / name, reason)
    return sorted(examples, key=lambda one: Path(one.name))

"""Which pictures are real and which generated, by what their folders or their manifest say."""

import posixpath
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from app.ground.errors import Unreadable

Label = Literal["real", "generated"]

PLAIN_WORDS: dict[str, Label] = {"real": "real", "fake": "generated", "generated": "generated"}
_REAL = ("human", "humanmade", "authentic", "genuine", "natural", "nature", "original", "photo")
_FAKE = ("ai", "aigenerated", "aimade", "synthetic", "artificial", "deepfake")
WORDS: dict[str, Label] = {**PLAIN_WORDS, **dict.fromkeys(_REAL, "real")}
WORDS |= dict.fromkeys(_FAKE, "generated")
# In these columns a yes or a 1 is no riddle: the name says what it means.
FLAGS = {f"{start}{word}": WORDS[word] for start in ("is_", "") for word in (*PLAIN_WORDS, "ai")}
COLUMNS = (*FLAGS, "label", "ground_truth", "truth", "class")
YES, NO = {"1", "1.0", "true", "t", "yes", "y"}, {"0", "0.0", "false", "f", "no", "n"}


class Filed(NamedTuple):
    label: Label
    source: str | None


def _meaning(text: str, words: Mapping[str, Label]) -> Label | None:
    """`0_real`, `Fakes` and `AI-generated` count too."""
    return words.get(re.sub(r"^\d+[\W_]|[\W_]|s$", "", text.lower()))


def by_folder(names: Sequence[str], around: str = "") -> dict[str, Filed]:
    """`around` is the folder that holds them all, which may be the `fake` one itself."""
    folders = {name: (around, *PurePosixPath(name).parts[:-1]) for name in names}
    wrapping = len(posixpath.commonprefix(list(folders.values())))

    def filed(start: int, words: Mapping[str, Label]) -> dict[str, Filed]:
        found = {}
        for name, parts in folders.items():
            for at in range(start, len(parts)):
                if label := _meaning(parts[at], words):
                    found[name] = Filed(label, next(iter(parts[at + 1 :]), None))
                    break
        return found

    for words in (PLAIN_WORDS, WORDS):
        if has_both((found := filed(wrapping, words)).values()):
            return found
    # By itself, a folder called `ai` or `photos` could hold anything.
    return filed(wrapping, PLAIN_WORDS) or filed(0, PLAIN_WORDS)


def has_both(filed: Collection[Filed]) -> bool:
    return len({one.label for one in filed}) == 2


def in_cell(column: str, cell: str, where: str) -> Label:
    if label := _meaning(cell, WORDS):
        return label
    if cell.lower() not in YES | NO:
        raise Unreadable(f"{where}: {column} “{cell}” is neither real nor fake.")
    if column not in FLAGS:
        raise Unreadable(
            f"{where}: {column} “{cell}” could mean real or fake. Write real and fake, or name "
            "the column is_fake or is_real."
        )
    return "real" if (FLAGS[column] == "real") == (cell.lower() in YES) else "generated"


def scene_of(name: str) -> str:
    """The part before `__`, so that `pier__flux.png` goes with `pier.jpg`."""
    return unicodedata.normalize("NFC", PurePosixPath(name).stem.partition("__")[0].lower())

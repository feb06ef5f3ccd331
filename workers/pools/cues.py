"""Differences between two pools that come from their files, and not from what is fake."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from app.media.encoding import STIMULUS_QUALITY
from app.media.photos import Pixels
from app.stimuli.readings import POOL_NOUNS, WORTH_A_WARNING
from app.tables.build_notes import Original
from app.tables.stimuli import Stimulus
from workers.arrays import blurred
from workers.pools.originals import coarseness_of, quality_of

# How often each cue may be found in two pools that are alike.
FALSE_ALARMS = 0.005
# That of our own encoding, which hides any finer compression.
OWN_COARSENESS = coarseness_of(STIMULUS_QUALITY)
# From here up, a JPEG is as good as a lossless file.
FINEST_QUALITY = 97


class Traits(NamedTuple):
    source: str | None
    # None for a picture from before these were kept.
    original: Original | None
    aspect: float
    enlargement: float
    softness: float
    is_grey: bool


def traits_of(stimulus: Stimulus, shown: Pixels) -> Traits:
    original = stimulus.original_file
    width, height = (
        (original.width, original.height) if original else (stimulus.width, stimulus.height)
    )
    grey = cv2.cvtColor(shown, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, coarse = blurred(grey, 1), blurred(grey, 3)
    return Traits(
        source=stimulus.tags.get("source"),
        original=original,
        aspect=width / height,
        enlargement=max(shown.shape[1] / width, shown.shape[0] / height),
        softness=float(((fine - coarse).std() + 0.1) / ((grey - fine).std() + 0.1)),
        is_grey=bool(np.percentile(np.ptp(shown[::4, ::4], axis=2), 99) < 8),
    )


class Cue(NamedTuple):
    """`measure` is positive, and two pictures differ once it is `noticeable` times as large."""

    name: str
    measure: Callable[[Traits], float | None]
    noticeable: float
    # What pictures are like whose measure is at least this.
    words: Callable[[float], str]
    remedy: str = ""


def _compression(one: Traits) -> float | None:
    return (
        coarseness_of(min(one.original.jpeg_quality or 100, FINEST_QUALITY))
        if one.original
        else None
    )


def _blocks(one: Traits) -> float | None:
    """Scaling down shrinks JPEG's blocks out of sight, and enlarging shows them up."""
    coarseness = _compression(one)
    return None if coarseness is None else max(coarseness * min(one.enlargement, 2), OWN_COARSENESS)


ENLARGEMENT = Cue(
    "size",
    lambda one: max(one.enlargement, 1),
    1.25,
    lambda least: f"had to be enlarged {least:.1f} times or more, which blurs them",
    "Use larger originals, or scale both pools down to one size.",
)
BLUR = Cue(
    "sharpness",
    lambda one: one.softness,
    1.6,
    lambda _: "have far less fine detail, as enlarged pictures do",
    "Use sharp originals, or scale both pools down until they are equally sharp.",
)
BLOCKS = Cue(
    "compression",
    _blocks,
    1.5,
    lambda _: "have JPEG blocks that still show as participants see them",
    "Use better originals, or save both pools as JPEG at the lower quality. Converting to PNG "
    "keeps the blocks.",
)
GREY = Cue(
    "colour",
    lambda one: 1 + one.is_grey,
    1.5,
    lambda _: "are black and white",
    "Retire those, or add as many such pictures to the other pool.",
)
ASPECT = Cue(
    "shape",
    lambda one: one.aspect,
    1.2,
    lambda least: f"are at least {least:.2f} times as wide as tall, so one pool is cropped more",
    "Crop both pools to the same shapes.",
)
VISIBLE = ENLARGEMENT, BLUR, BLOCKS, GREY, ASPECT
SIZE = Cue(
    "size",
    lambda one: one.original.width * one.original.height / 1e6 if one.original else None,
    1.25**2,
    lambda least: f"had {least:.2g} megapixels or more",
)
FORMAT = Cue(
    "format",
    lambda one: 1 + (one.original.format == "JPEG") if one.original else None,
    1.5,
    lambda _: "were JPEG files",
)
COMPRESSION = Cue(
    "compression",
    _compression,
    1.5,
    lambda least: f"were compressed at JPEG quality {quality_of(least)} or lower",
)
OF_THE_FILES = SIZE, FORMAT, COMPRESSION


def compare(kind: str, *pools: Sequence[Traits]) -> tuple[list[str], list[str]]:
    """Of the fakes and the real pictures: cues that survive rendering, and other differences."""
    nouns = POOL_NOUNS[kind], POOL_NOUNS["real"]
    found = {
        cue: words for cue in (*VISIBLE, *OF_THE_FILES) if (words := _difference(cue, pools, nouns))
    }
    if ENLARGEMENT in found:  # which explains both
        found.pop(BLUR, None)
        found.pop(SIZE, None)
    visible = [
        f"The pools differ in {cue.name}: {words}. {cue.remedy}"
        for cue, words in found.items()
        if cue in VISIBLE
    ]
    notes = [
        f"The original files differ in {cue.name}: {words}."
        for cue, words in found.items()
        if cue in OF_THE_FILES
    ]
    if not visible:
        notes.append(
            f"As participants see them, the {nouns[0]} and the {nouns[1]} are alike in "
            "enlargement, sharpness, JPEG blocks, colour and shape."
        )
    return visible, notes


def _difference(cue: Cue, pools: Sequence[Sequence[Traits]], nouns: Sequence[str]) -> str | None:
    """The Kolmogorov-Smirnov test, counting only differences that are large enough to notice."""
    first, second = (
        np.sort([value for one in pool if (value := cue.measure(one))]) for pool in pools
    )
    if not (len(first) and len(second)):
        return None
    gaps = []
    for side, (ours, theirs) in enumerate(((first, second), (second, first))):
        excess = _share_from(ours, ours) - _share_from(theirs, ours / cue.noticeable)
        gaps.append((excess.max(), side, ours[excess.argmax()], ours, theirs))
    gap, side, least, ours, theirs = max(gaps, key=lambda one: one[0])
    by_chance = math.sqrt(math.log(2 / FALSE_ALARMS) / 2 * (1 / len(first) + 1 / len(second)))
    if gap <= max(by_chance, WORTH_A_WARNING):
        return None
    sources = Counter(one.source for one in pools[side] if (cue.measure(one) or 0) >= least)
    named = [f"“{source}”" for source, _ in sources.most_common(3) if source]
    return (
        f"{(ours >= least).mean():.0%} of the {nouns[side]} and {(theirs >= least).mean():.0%} of "
        f"the {nouns[1 - side]} {cue.words(least)}"
        + f" (most of all from {', '.join(named)})"
        * bool(named)
    )


def _share_from(ordered: np.ndarray, limits: np.ndarray) -> np.ndarray:
    return 1 - np.searchsorted(ordered, limits) / len(ordered)

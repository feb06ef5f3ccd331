"""Reads a labelled folder for training."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rich.progress import track

from app.forensics.labelled import Example, examples_in, number_from
from app.ground.errors import UserError
from app.media.listing import say_skipped
from app.media.photos import Pixels, decode, flattened
from workers.detect.laundering import resampled

Views = Callable[[Pixels, np.random.Generator], Pixels]


def chosen_examples(folder: Path, only: Collection[str], without: Collection[str]) -> list[Example]:
    """`only` names generators, and keeps every real picture. `without` names any source."""
    examples = examples_in(folder)
    sources = {one.source for one in examples}
    if unknown := {*only, *without} - sources:
        known = ", ".join(sorted(sources))
        raise UserError(f"There is no source “{min(unknown)}”. The folder has {known}.")
    kept = [
        one
        for one in examples
        if one.source not in without and not (only and one.is_fake and one.source not in only)
    ]
    if len({one.is_fake for one in kept}) < 2:
        raise UserError("That leaves no real pictures, or no generated ones.")
    return kept


def views_of(
    folder: Path, examples: Sequence[Example], views: Views, seed: int
) -> Iterator[tuple[Example, Pixels]]:
    """A picture's views depend on its name and the seed alone."""
    for example in track(examples, "Reading pictures"):
        rng = np.random.default_rng([seed, number_from(example.name)])
        try:
            picture = flattened(decode(folder / example.name))
        except UserError as error:
            say_skipped(folder / example.name, error)
            continue
        yield example, views(picture, rng)


def with_short_side(picture: Pixels, side: int) -> Pixels:
    scale = side / min(picture.shape[:2])
    return resampled(picture, (round(picture.shape[1] * scale), round(picture.shape[0] * scale)))


def balancing_weights(examples: Sequence[Example]) -> NDArray[np.float64]:
    """Real and fake weigh half each. A source weighs as the square root of its size."""
    sizes = Counter((one.is_fake, one.source) for one in examples)
    weights = np.array([sizes[one.is_fake, one.source] ** -0.5 for one in examples])
    fake = np.array([one.is_fake for one in examples])
    return np.asarray(weights / np.where(fake, weights[fake].sum(), weights[~fake].sum()) / 2)

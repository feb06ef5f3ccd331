"""Finds the originals and erasures that the conjurer trains on."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.progress import track
from sqlalchemy import select

from app.ground.database import transaction
from app.ground.errors import UserError
from app.media import store
from app.media.listing import photos_in, same_name, say_skipped, stem_of
from app.media.photos import Pixels, decode, flattened
from app.stimuli import intake
from app.tables.gallery import Share
from workers.pools.measures import refuse_unrelated

READ_PIXELS = 4_000_000
NOTHING_ERASED = "Nothing was erased."


@dataclass(frozen=True)
class Listed:
    """Each picture is a file, or a key in the media store."""

    original: Path | str
    erased: Path | str
    object_class: str | None = None
    rating: int | None = None


def in_folder(folder: Path) -> list[Listed]:
    """By its manifest.csv, or by names that end in `_a` and `_b`."""
    listed = []
    for item in intake.ready_made(intake.Folder(folder)):
        if item.note or item.facts.objects_removed == 0:
            say_skipped(folder / item.name, item.note or NOTHING_ERASED)
        elif item.photo_at and item.erased_at:
            paths = Path(item.photo_at), Path(item.erased_at)
            listed.append(Listed(*paths, item.facts.object_class, item.facts.rating))
    return listed


def beside_originals(erased: Path, originals: Path) -> list[Listed]:
    """What `deepangel erase ORIGINALS --out ERASED` wrote."""
    sources = photos_in(originals)
    by_stem = {same_name(stem_of(path)): path for path in reversed(sources)}
    listed = []
    for path in photos_in(erased):
        if path.parent == erased and (original := by_stem.get(same_name(stem_of(path)))):
            listed.append(Listed(original, path))
        elif path.parent != erased / "masks":
            say_skipped(path, f"It has no original in {originals}.")
    for path in sorted(set(sources) - {pair.original for pair in listed}):
        say_skipped(path, f"It has no erasure in {erased}.")
    return listed


def from_shares() -> list[Listed]:
    """Only those that are approved, and whose owners agreed to training."""
    agreed = select(Share).filter_by(state="approved", may_train=True).order_by(Share.created_at)
    with transaction() as db:
        return [
            Listed(share.original_key, share.erased_key, share.object_class, share.rating)
            for share in db.scalars(agreed)
            if share.original_key and share.erased_key
        ]


def filtered(
    pairs: list[Listed], object_class: str | None, worst_rating: int | None
) -> list[Listed]:
    kept = [
        pair
        for pair in pairs
        if object_class in (None, pair.object_class)
        and (worst_rating is None or (pair.rating is not None and pair.rating <= worst_rating))
    ]
    if not kept:
        raise UserError(
            f"None of the {len(pairs):,} pairs has that class and rating on record."
            if pairs
            else "Found no pairs. A folder needs a manifest.csv, names like 1_a.jpg and 1_b.jpg, "
            "or --originals. A share must be approved, and its owner must have agreed to training."
        )
    return kept


def read(pairs: list[Listed]) -> Iterator[tuple[Pixels, Pixels]]:
    for pair in track(pairs, "Reading pairs"):
        try:
            original, erased = _pixels(pair.original), _pixels(pair.erased)
            if abs(np.divide(*original.shape[:2]) / np.divide(*erased.shape[:2]) - 1) > 0.02:
                raise UserError("It has another shape than its original.")
            if np.array_equal(original, erased):
                raise UserError(NOTHING_ERASED)
            refuse_unrelated(original, erased)
        except UserError as error:
            say_skipped(pair.erased, error)
        else:
            yield original, erased


def _pixels(place: Path | str) -> Pixels:
    return flattened(
        decode(place if isinstance(place, Path) else io.BytesIO(store.get(place)), READ_PIXELS)
    )

"""Finds the originals and erasures that the conjurer trains on."""

import io
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.progress import track
from sqlalchemy import select

from app.ground.database import transaction
from app.ground.errors import UserError
from app.media import store
from app.media.photos import Pixels, decode, flattened, photos_in
from app.stimuli import intake
from app.tables.gallery import Share

log = logging.getLogger(__name__)

READ_PIXELS = 4_000_000


@dataclass(frozen=True)
class Listed:
    """Each picture is a file, or a key in the media store."""

    original: Path | str
    erased: Path | str
    object_class: str | None = None
    rating: int | None = None


def in_folder(folder: Path) -> list[Listed]:
    """By its manifest.csv, or by names that end in `_a` and `_b`."""
    return [
        Listed(
            Path(item.photo_at),
            Path(item.erased_at),
            item.facts.get("object_class"),
            item.facts.get("rating"),
        )
        for item in intake.pairs(intake.Folder(folder))
        if item.photo_at and item.erased_at and item.facts.get("objects_removed") != 0
    ]


def beside_originals(erased: Path, originals: Path) -> list[Listed]:
    """What `deepangel erase ORIGINALS --out ERASED` wrote."""
    by_stem = {path.stem.lower(): path for path in reversed(photos_in(originals))}
    results = (path for path in photos_in(erased) if path.parent == erased)
    return [
        Listed(by_stem[path.stem.lower()], path) for path in results if path.stem.lower() in by_stem
    ]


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
                raise UserError("Nothing was erased.")
        except UserError as error:
            log.warning("Skipped %s: %s", pair.erased, error)
        else:
            yield original, erased


def _pixels(place: Path | str) -> Pixels:
    return flattened(
        decode(place if isinstance(place, Path) else io.BytesIO(store.get(place)), READ_PIXELS)
    )

"""The interface that every segmenter offers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from app.media.photos import Mask, Photo, Pixels, flattened
from workers.arrays import resized, scaled_size

VIEW_PIXELS = 720 * 540
VIEW_LONGEST_SIDE = 1344

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Instance:
    """One object. The box (left, top, right, bottom) and the mask are in the given
    picture's pixels."""

    name: str
    score: float
    box: Box
    mask: Mask


class Segmenter(Protocol):
    def find(self, picture: Pixels, thresholds: Mapping[str, float]) -> list[Instance]:
        """The objects whose class is named in `thresholds` and that score at least that much."""


def view_of(photo: Pixels) -> Pixels:
    """The photo at the size at which objects are found, so that its own size costs nothing."""
    height, width = photo.shape[:2]
    scale = min(math.sqrt(VIEW_PIXELS / (height * width)), VIEW_LONGEST_SIDE / max(height, width))
    return resized(photo, scaled_size(photo, scale, multiple=32))


def view_for(photo: Photo) -> Pixels:
    alpha = None if photo.alpha is None else view_of(photo.alpha)
    return flattened(Photo(view_of(photo.pixels), photo.profile, alpha))

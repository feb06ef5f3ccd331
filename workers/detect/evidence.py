"""The interface that every detector offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from app.media.photos import Pixels
from workers.arrays import Floats


@dataclass(frozen=True)
class Evidence:
    """Uncalibrated log-odds: of the picture, and of a grid of places that covers it."""

    score: float
    places: Floats | None = None


class Detector(Protocol):
    def examine(self, pictures: Sequence[Pixels]) -> list[Evidence]: ...

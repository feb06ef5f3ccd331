"""The shapes in which pictures are shown, and the one rule that crops both pools."""

import math
from collections.abc import Iterable

SHAPES = {
    "wide": 16 / 9,
    "film": 3 / 2,
    "landscape": 4 / 3,
    "square": 1.0,
    "portrait": 3 / 4,
    "upright film": 2 / 3,
    "tall": 9 / 16,
}

Box = tuple[float, float, float, float]


def size_of_shape(shape: str, side: int) -> tuple[int, int]:
    """Every shape has about the area of a 4:3 picture that is `side` pixels wide."""
    height = math.sqrt(side * side * 0.75 / SHAPES[shape])
    return round(height * SHAPES[shape] / 8) * 8, round(height / 8) * 8


def crop_box(size: tuple[int, int], aspect: float, keep: Box | None) -> Box | None:
    """The largest, most central crop that holds all of `keep`; None if no crop does."""
    spans = min(size[0], size[1] * aspect), min(size[1], size[0] / aspect)
    starts = []
    for axis, span in enumerate(spans):
        start = (size[axis] - span) / 2
        if keep is not None:
            low, high = keep[axis], keep[axis + 2]
            if high - low > span:
                return None
            # A little room around the region, where there is any, keeps it off the very edge.
            room = min(0.04 * span, (span - (high - low)) / 2)
            start = min(max(start, high + room - span), low - room)
        starts.append(min(max(start, 0), size[axis] - span))
    left, top = starts
    return left, top, min(left + spans[0], size[0]), min(top + spans[1], size[1])


def shape_for_pair(available: Iterable[str], first_aspect: float, second_aspect: float) -> str:
    """The shape that spares the worse-cropped picture most. It treats the two alike."""

    def worse_loss(shape: str) -> float:
        return max(
            abs(math.log(SHAPES[shape] / aspect)) for aspect in (first_aspect, second_aspect)
        )

    return min(sorted(available), key=worse_loss)

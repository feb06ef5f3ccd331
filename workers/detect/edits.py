"""Training pictures for the localiser: photos with a hole filled in one of many ways, or none."""

from typing import Any

import cv2
import numpy as np

from app.media.photos import Mask, Pixels
from workers.arrays import blurred, resized, resized_hole, size_of, smooth_fill
from workers.detect.laundering import random_square, resampled, through_jpeg
from workers.inpaint.builtin import BuiltinInpainter
from workers.inpaint.level import Guide
from workers.inpaint.network import network_input
from workers.inpaint.patches import synthesise
from workers.inpaint.samples import random_hole
from workers.inpaint.windows import fill

FILLS = {
    "untouched": 0.24,
    "ours": 0.24,
    "network": 0.14,
    "network with texture": 0.14,
    "patches": 0.08,
    "diffused": 0.06,
    "copied": 0.05,
    "smooth": 0.05,
}


def edited_view(
    photo: Pixels, side: int, inpainter: BuiltinInpainter, rng: np.random.Generator
) -> tuple[Pixels, Mask]:
    """The edit is made at another size than the view's, and compressed after, as in life."""
    working = int(side * rng.uniform(0.9, 1.3))
    picture = resampled(random_square(photo, rng)[:, :: rng.choice([1, -1])], (working, working))
    if rng.random() < 0.15:  # blur alone must not mean an edit
        picture = resampled(
            resampled(picture, (int(working / rng.uniform(1.5, 3)),) * 2), size_of(picture)
        )
    hole = np.zeros((working, working), bool)
    if (kind := rng.choice(list(FILLS), p=list(FILLS.values()))) != "untouched":
        hole = _hole(working, rng)
        picture = np.where(hole[..., None], _filled(kind, picture, hole, inpainter, rng), picture)
    if rng.random() < 0.8:
        picture = through_jpeg(picture, int(rng.integers(60, 98)))
    return resized(picture, (side, side)), resized(hole.astype(np.float32), (side, side)) > 0.5


def _hole(side: int, rng: np.random.Generator) -> Mask:
    span = int(side * min(1, rng.uniform(0.3, 1.2)))
    top, left = rng.integers(side - span + 1, size=2)
    hole = np.zeros((side, side), bool)
    hole[top : top + span, left : left + span] = random_hole(span, rng)
    return hole


def _filled(
    kind: str, picture: Pixels, hole: Mask, inpainter: BuiltinInpainter, rng: np.random.Generator
) -> Pixels:
    if kind == "ours":
        return fill(inpainter, picture, hole)
    size = (int(rng.uniform(0.4, 0.8) * len(picture)),) * 2
    small, small_hole = resized(picture, size), resized_hole(hole, size)
    filled: Any
    if kind == "patches":
        spread = network_input(small, small_hole)
        guide = Guide(spread[..., :3] * 255, spread[..., 3:5].copy())
        filled = synthesise(small, small_hole, guide, from_regions=False)
    elif kind == "diffused":
        method = int(rng.choice([cv2.INPAINT_TELEA, cv2.INPAINT_NS]))
        filled = cv2.inpaint(small, small_hole.view(np.uint8), 3, method)
    elif kind == "smooth":
        filled = smooth_fill(picture, hole)
    else:
        moved = _moved(picture, rng).astype(np.float32)
        if kind == "copied":
            filled = moved + smooth_fill(picture - moved, hole)
        else:
            filled = resized(inpainter.guide(picture, hole).colour, size_of(picture))
            if kind == "network with texture":
                filled += _borrowed_texture(moved, rng)
    return np.asarray(resized(filled, size_of(picture)).clip(0, 255), np.uint8)


def _moved(picture: Pixels, rng: np.random.Generator) -> Pixels:
    down, across = (rng.uniform([0.05, 0.25], [0.3, 0.75]) * len(picture)).astype(int)
    return np.pad(picture, ((down, 0), (across, 0), (0, 0)), "reflect")[:-down, :-across]


def _borrowed_texture(source: Any, rng: np.random.Generator) -> Any:
    """Networks that attend to the surroundings repeat a few patches of them, wavily."""
    side = len(source)
    detail = source - blurred(source, rng.uniform(2, 9))
    period = int(rng.choice([8, 16, 32, 64, side]))
    wobble = resized(
        rng.normal(0, rng.uniform(0, 14), (12, 12, 2)).astype(np.float32), (side, side)
    )
    places = (np.mgrid[:side, :side].T + wobble) % period
    places = (places + rng.integers(side - period + 1, size=2)).astype(np.float32)
    laid = cv2.remap(detail, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return rng.uniform(0.3, 1) * laid

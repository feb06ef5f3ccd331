"""Measures every segmenter and inpainter that this machine can run, each in its own process."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from app.ground.errors import UserError, reason_of
from app.media.photos import Mask, Pixels
from workers import self_checks
from workers.arrays import smooth_fill, window_around
from workers.catalogue import INPAINTER, SEGMENTER, models_for
from workers.choosing import unchecked
from workers.inpaint.windows import fill

BLUR = "blur"
CELL, LABEL = 300, 28


@dataclass(frozen=True)
class Measurement:
    """`error` is the perceptual error of an inpainter, and the share that a segmenter missed."""

    role: str
    name: str
    error: float
    seconds: float
    gigabytes: float
    pictures: list[Pixels]


class Blur:
    """The yardstick: an inpainter that does no better is of no use."""

    def paint(self, crop: Pixels, hole: Mask) -> Pixels:
        return np.asarray(smooth_fill(crop, hole).round().clip(0, 255), np.uint8)


def candidates() -> list[tuple[str, str]]:
    segmenters = [(SEGMENTER.name, name) for name in models_for(SEGMENTER)]
    return segmenters + [(INPAINTER.name, name) for name in (*models_for(INPAINTER), BLUR)]


def measured_apart(role: str, name: str) -> Measurement:
    """In a new process, so that the memory is this model's alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            return process.submit(measured, role, name).result()
        except BrokenProcessPool as error:
            raise UserError("It stopped its process, perhaps for want of memory.") from error
        except Exception as error:  # each library has errors of its own
            raise UserError(reason_of(error)) from error


def measured(role: str, name: str) -> Measurement:
    if role == SEGMENTER.name:
        segmenter = unchecked(models_for(SEGMENTER)[name])
        found, seconds, gigabytes = _timed(lambda: self_checks.outlined(segmenter))
        errors = [float(one is None) for _, one in found]
        pictures = [view if one is None else _tinted(view, one.mask) for view, one in found]
    else:
        inpainter = Blur() if name == BLUR else unchecked(models_for(INPAINTER)[name])
        known = list(self_checks.known_holes())
        fills, seconds, gigabytes = _timed(lambda: (fill(inpainter, *one) for one in known))
        errors = [
            self_checks.perceptual_error(f, *one) for f, one in zip(fills, known, strict=True)
        ]
        pictures = [_around(f, hole) for f, (_, hole) in zip(fills, known, strict=True)]
    return Measurement(role, name, float(np.mean(errors)), seconds, gigabytes, pictures)


def _timed(results: Callable[[], Iterator[Any]]) -> tuple[list[Any], float, float]:
    next(results())  # the first call also compiles and allocates
    began = time.perf_counter()
    found = list(results())
    seconds = (time.perf_counter() - began) / len(found)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return found, seconds, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def _tinted(view: Pixels, mask: Mask) -> Pixels:
    return np.where(mask[..., None], view // 2 + np.array([127, 0, 40], np.uint8), view)


def _around(picture: Pixels, hole: Mask) -> Pixels:
    return picture[window_around(hole, 50)]


def best(measurements: list[Measurement], role: str) -> Measurement | None:
    """The quickest of those whose error is within a twentieth of the lowest."""
    ours = [one for one in measurements if one.role == role and one.name != BLUR]
    lowest = min((one.error for one in ours), default=0)
    close = (one for one in ours if one.error <= 1.05 * lowest)
    return min(close, key=lambda one: one.seconds, default=None)


def contact_sheet(measurements: list[Measurement]) -> Pixels:
    rows = {f"{one.role}: {one.name}": one.pictures for one in measurements}
    rows["what was really there"] = [_around(*known) for known in self_checks.known_holes()]
    size = CELL * max(map(len, rows.values())), (CELL + LABEL) * len(rows)
    sheet = Image.new("RGB", size, "white")
    for row, (title, pictures) in enumerate(rows.items()):
        top = row * (CELL + LABEL)
        ImageDraw.Draw(sheet).text((4, top + 4), title, "black", ImageFont.load_default(18))
        for column, picture in enumerate(pictures):
            cell = ImageOps.contain(Image.fromarray(picture), (CELL - 4, CELL - 4))
            sheet.paste(cell, (column * CELL + 2, top + LABEL))
    return np.asarray(sheet)

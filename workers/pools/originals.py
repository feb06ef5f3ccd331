"""Reads a file for a pool, and notes what it was like before we rendered it."""

import cv2
import numpy as np
from scipy.fft import dctn

from app.media.photos import Pixels, Source, flattened, opened, photo_of
from app.tables.build_notes import Original

# The JPEG standard's steps for the coarsest terms of brightness, which are those of quality 50.
STANDARD_STEPS = {(0, 1): 11, (1, 0): 12, (1, 1): 12}
STANDARD_SUM = 3688
EXAMINED_SIDE = 384


def read_original(source: Source, max_pixels: int) -> tuple[Pixels, Original]:
    with opened(source) as image:
        file_format, size = image.format or "", image.size
        tables = getattr(image, "quantization", None)
        photo = photo_of(image, max_pixels)
    pixels = flattened(photo)
    coarseness = max(
        sum(tables[min(tables)]) / STANDARD_SUM if tables else 0,
        0 if photo.scaled_down else _traces_of_jpeg(pixels),
    )
    width, height = sorted(size, reverse=photo.size[0] > photo.size[1])
    return pixels, Original(
        width=width,
        height=height,
        format="JPEG" if file_format == "MPO" else file_format,
        jpeg_quality=quality_of(coarseness) if coarseness else None,
    )


def quality_of(coarseness: float) -> int:
    """On libjpeg's scale. Coarseness is the size of the steps, relative to the standard's."""
    return max(1, round(100 - 50 * coarseness if coarseness < 1 else 50 / coarseness))


def coarseness_of(quality: int) -> float:
    return (100 - quality) / 50 if quality > 50 else 50 / quality


def _traces_of_jpeg(picture: Pixels) -> float:
    """A JPEG that is saved as PNG keeps its blocks: their terms are still multiples of a step."""
    rows, columns = (min(side, EXAMINED_SIDE) // 8 for side in picture.shape[:2])
    top, left = ((side - min(side, EXAMINED_SIDE)) // 16 * 8 for side in picture.shape[:2])
    grey = cv2.cvtColor(picture[top:, left:][: 8 * rows, : 8 * columns], cv2.COLOR_RGB2GRAY)
    terms = dctn(grey.astype(np.float32).reshape(rows, 8, columns, 8), axes=(1, 3), norm="ortho")
    steps, found = np.arange(3, 81, dtype=np.float32), []
    for (down, across), standard in STANDARD_STEPS.items():
        multiples = np.abs(terms[:, down, :, across].ravel()) / steps[:, None]
        counted = multiples > 0.5
        whole = (np.cos(2 * np.pi * multiples) * counted).sum(1) / np.maximum(counted.sum(1), 30)
        found.append(steps[whole > 0.7].max(initial=0) / standard)
    return float(np.median(found))

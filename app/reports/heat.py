"""A grid of numbers as a picture."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps


def heat_png(values: NDArray[Any]) -> bytes:
    """Dark at 0 and bright at 1."""
    grey, file = Image.fromarray((255 * values.clip(0, 1)).astype(np.uint8)), io.BytesIO()
    ImageOps.colorize(grey, "#0b0618", "#fff6c8", "#b8401c").save(file, "PNG")
    return file.getvalue()

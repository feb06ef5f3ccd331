"""What social networks do to a picture, as the paper simulates it."""

import io

import numpy as np
from PIL import Image

from app.media.photos import Pixels

SIDE = 200
SMALLEST_CROP, LARGEST_CROP = 160, 2048


def laundered(picture: Pixels, rng: np.random.Generator) -> Pixels:
    """A random large square, resized to 200 pixels and saved as a JPEG of quality 65 to 100."""
    square = random_square(picture, rng)
    return through_jpeg(resampled(square, (SIDE, SIDE)), int(rng.integers(65, 101)))


def random_square(picture: Pixels, rng: np.random.Generator) -> Pixels:
    largest = min(*picture.shape[:2], LARGEST_CROP)
    smallest = min(largest, max(SMALLEST_CROP, 5 * largest // 8))
    return random_window(picture, int(rng.integers(smallest, largest + 1)), rng)


def random_window(picture: Pixels, side: int, rng: np.random.Generator) -> Pixels:
    top, left = rng.integers(np.subtract(picture.shape[:2], side) + 1)
    return picture[top : top + side, left : left + side]


def resampled(picture: Pixels, size: tuple[int, int]) -> Pixels:
    """Lanczos on the way down, bicubic on the way up."""
    method = Image.Resampling.LANCZOS if size[0] < picture.shape[1] else Image.Resampling.BICUBIC
    return np.asarray(Image.fromarray(picture).resize(size, method, reducing_gap=3))


def through_jpeg(picture: Pixels, quality: int) -> Pixels:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))

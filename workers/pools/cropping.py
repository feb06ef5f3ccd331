"""The one way in which every picture of a study is cut to a shape and scaled."""

from PIL import Image

from app.ground.shapes import Box, crop_box
from app.media.photos import Pixels
from workers.arrays import size_of


def cropped(picture: Pixels, box: Box | None, size: tuple[int, int]) -> Image.Image:
    return Image.fromarray(picture).resize(size, Image.Resampling.LANCZOS, box)


def central(picture: Pixels, size: tuple[int, int]) -> Image.Image:
    return cropped(picture, crop_box(size_of(picture), size[0] / size[1], None), size)

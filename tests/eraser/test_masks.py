"""Masks as people make them."""

import cv2
import numpy as np
import pytest
from PIL import Image

from app.ground.errors import Unreadable
from app.media.encoding import mask_png
from app.media.photos import Photo
from tests.helpers import bundled, encoded
from workers.erase.masks import read_mask

PHOTO = cv2.resize(bundled("coffee"), (240, 160), interpolation=cv2.INTER_AREA)
SHAPE = cv2.circle(np.zeros((160, 240), np.uint8), (70, 60), 30, 1, -1) > 0
WHITE = SHAPE * np.uint8(255)
LEFT = np.arange(240) < 70
BIG = np.pad(np.ones((130, 200), bool), ((15, 15), (20, 20)))


def painted(paint, ground, shape=SHAPE):
    return np.where(shape[..., None], paint, ground).astype(np.uint8)


def with_palette():
    image = Image.fromarray(SHAPE * np.where(LEFT, 1, 2).astype(np.uint8))
    image.putpalette([0, 0, 0, 128, 0, 0, 224, 224, 192])
    return image


@pytest.fixture
def read(tmp_path):
    def of(content, turn=None, orientation=None):
        (tmp_path / "m").write_bytes(content if isinstance(content, bytes) else encoded(content))
        return read_mask(tmp_path / "m", Photo(PHOTO), turn, orientation)

    return of


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


MASKS = {
    "one bit": SHAPE,
    "zero and one": SHAPE.view(np.uint8),
    "zero and one in 16 bits": SHAPE.astype(np.uint16),
    "floats": encoded(SHAPE.astype(np.float32), "TIFF"),
    "labels": SHAPE * np.where(LEFT, 1, 15).astype(np.uint8),
    "palette": with_palette(),
    "red on black": painted((255, 0, 0), 0),
    "blue on black as a poor JPEG": encoded(painted((0, 0, 255), 0), "JPEG", quality=30),
    "red on white": painted((255, 0, 0), 255),
    "a poor JPEG": encoded(WHITE, "JPEG", quality=15),
    "noisy": (WHITE + np.random.default_rng(0).normal(0, 6, WHITE.shape)).clip(0, 255).astype("u1"),
    "feathered": cv2.GaussianBlur(WHITE, (0, 0), 4),
    "half the size": cv2.resize(WHITE, (120, 80), interpolation=cv2.INTER_AREA),
    "black paint": painted((0, 0, 0, 255), 0),
    "faint paint": painted((255, 255, 255, 60), 0),
    "a hole in white": painted(0, (255, 255, 255, 255)),
    "a hole in black": painted(0, (0, 0, 0, 255)),
    "clear margins": np.dstack([WHITE, BIG * np.uint8(255)]),
    "a hole in the photo": np.dstack([PHOTO, ~WHITE]),
    "the object cut out": np.dstack([PHOTO, WHITE]),
    "paint on the photo": encoded(painted((0, 255, 0), PHOTO), "JPEG", quality=90),
}


@pytest.mark.parametrize("name", MASKS)
def test_every_way_of_drawing_gives_the_same_mask(read, name):
    assert overlap(read(MASKS[name]), SHAPE) > 0.9


def test_white_may_cover_most_of_the_photo(read):
    assert (read(BIG) == BIG).all() and (read(painted((255, 0, 0, 255), 0, BIG)) == BIG).all()
    assert (read(painted(0, (255, 0, 0))) == ~SHAPE).all()


REFUSED = {
    "marks nothing": [WHITE * 0, painted(0, (0, 0, 0, 0))],
    "whole photo": [WHITE | 255, encoded(WHITE | 255, "JPEG")],
    "white around a dark shape": [~WHITE],
    "colour around a clear shape": [painted(0, (255, 0, 0, 255))],
    "the photo itself": [PHOTO],
    "looks like a picture": [cv2.resize(bundled("cat"), (240, 160))],
    "inside the other": [
        np.dstack([PHOTO, np.tile(np.arange(240) < 120, (160, 1)) * np.uint8(255)])
    ],
    "not the shape": [WHITE[:, :160]],
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_could_mean_two_things_or_nothing_is_refused(read, words):
    for content in REFUSED[words]:
        with pytest.raises(Unreadable, match=words):
            read(content)


def test_a_mask_may_lie_as_its_photo_is_stored(read):
    quarter, half = Image.Transpose.ROTATE_270, Image.Transpose.ROTATE_180
    upside_down = np.rot90(WHITE, 2)
    for found in (
        read(WHITE, quarter),
        read(np.rot90(WHITE), quarter),
        read(WHITE, half, "upright"),
        read(upside_down, half, "stored"),
        read(mask_png(SHAPE), half),
        read(np.rot90(np.dstack([PHOTO, ~WHITE]), 2), half),
    ):
        assert (found == SHAPE).all()
    with pytest.raises(Unreadable, match="--mask-orientation"):
        read(upside_down, half)

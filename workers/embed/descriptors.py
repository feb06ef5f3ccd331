"""Plain statistics and histograms of oriented gradients: what might explain a component."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np
from scipy import fft
from skimage.feature import hog

from app.forensics.stats.metrics import Array
from app.media.photos import Pixels
from workers.arrays import Floats, blurred
from workers.embed.collection import SIDE

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
SPECTRUM_BANDS = 16
# 24×24 cells, and so the paper's field of 23×23×2×2×9.
CELL, ORIENTATIONS = 14, 9
SHUFFLED_BLOCKS = (2, 6, 23)


def _grey(view: Pixels) -> Floats:
    return np.asarray(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) / np.float32(255))


def _summary(values: Array) -> list[float]:
    return [values.mean(), values.std(), *np.quantile(values[::3, ::3], QUANTILES)]


def colour(view: Pixels) -> Array:
    """Hue and chroma apart from lightness, which is the next descriptor's."""
    lab = cv2.cvtColor(view / np.float32(255), cv2.COLOR_RGB2Lab)
    a, b = lab[..., 1], lab[..., 2]
    chroma = np.hypot(a, b)
    hues, _ = np.histogram(np.arctan2(b, a), 8, (-np.pi, np.pi), weights=chroma / chroma.size)
    return np.array([*_summary(a), *_summary(b), *_summary(chroma), *hues])


def luminance(view: Pixels) -> Array:
    grey = _grey(view)
    return np.array([*_summary(grey), *np.histogram(grey, 8, (0, 1))[0] / grey.size])


def contrast(view: Pixels) -> Array:
    grey = _grey(view)
    local = (blurred(np.abs(grey - blurred(grey, sigma)), sigma) for sigma in (1, 3, 8))
    return np.asarray(np.log(np.concatenate([_summary(one) for one in local]) + 1e-4))


def spectrum(view: Pixels) -> Array:
    grey, window = _grey(view), np.hanning(SIDE).astype(np.float32)
    power = np.abs(fft.rfft2((grey - grey.mean()) * window * window[:, None])) ** 2
    return np.asarray(np.log(np.bincount(_bands(), power.ravel()) / np.bincount(_bands()) + 1e-6))


@cache
def _bands() -> Array:
    radius = np.hypot(fft.fftfreq(SIDE)[:, None], fft.rfftfreq(SIDE)).ravel() * SIDE
    return np.asarray(np.digitize(radius, np.geomspace(3, SIDE / 2, SPECTRUM_BANDS - 1)))


STATISTICS = {"Colour": colour, "Luminance": luminance, "Contrast": contrast, "Spectrum": spectrum}


def hog_field(view: Pixels) -> Array:
    return np.asarray(hog(_grey(view), ORIENTATIONS, (CELL, CELL), (2, 2), feature_vector=False))


def hog_descriptors(fields: Floats) -> Iterator[tuple[str, Floats]]:
    """Pictures × features, or pictures × patches × features."""
    count, rows, columns = fields.shape[:3]
    patches = fields.reshape(count, rows * columns, -1)
    yield "HOG, full field", patches
    yield "HOG, average", patches.mean(1)
    for block in SHUFFLED_BLOCKS:
        reach = "across the picture" if block == rows else f"in {block}×{block} blocks"
        yield f"HOG, shuffled {reach}", _shuffled(patches, rows, block).reshape(count, -1)
    cells = fields.mean((3, 4)) + 1e-6
    cells /= cells.sum(-1, keepdims=True)
    neighbours = [(cells[:, 1:], cells[:, :-1]), (cells[:, :, 1:], cells[:, :, :-1])]
    pairs = [np.einsum("nyxa,nyxb->nab", *pair).reshape(count, -1) for pair in neighbours]
    yield "HOG, neighbour pairs", np.hstack(pairs)
    yield "HOG, orientation transport", np.hstack([_transport(*pair) for pair in neighbours])


def _shuffled(patches: Floats, side: int, block: int) -> Floats:
    """Each picture's patches change places at random, but stay within their block."""
    down, across = np.divmod(np.arange(side * side), side)
    home = down // block * side + across // block
    order = np.argsort(home + np.random.default_rng(0).random(patches.shape[:2]), 1)
    order = order[:, np.argsort(np.argsort(home, kind="stable"))]
    return np.take_along_axis(patches, order[..., None], 1)


def _transport(first: Floats, second: Floats) -> Floats:
    """The cheapest flow between adjacent orientations that turns a cell into its neighbour.

    On a circle that is the running difference less its median.
    """
    flow = np.cumsum(first - second, -1)
    flow -= np.median(flow, -1, keepdims=True)
    cost = np.abs(flow).sum(-1).reshape(len(flow), -1)
    return np.hstack(
        [flow.mean((1, 2)), np.abs(flow).mean((1, 2)), np.quantile(cost, QUANTILES, 1).T]
    )

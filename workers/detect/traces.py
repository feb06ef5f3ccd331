"""Runs a detector of pixel traces over whole pictures, a tile at a time."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms.functional import center_crop

from app.media.photos import Pixels
from workers import compute
from workers.arrays import Window, resized
from workers.detect.checkpoints import load_network
from workers.detect.evidence import Evidence

# Of a larger picture, this many tiles are read, spread evenly over it.
TILE, MOST_TILES = 1024, 6
# Small tiles of one size share a batch, of about this many pixels.
BATCH_PIXELS = 250_000
PIXELS_A_PLACE = 16


class TraceDetector:
    def __init__(self, weights: Path) -> None:
        self.network = load_network(weights)
        compute.fold_batch_norms(self.network)
        compute.placed(self.network).trunk.to(compute.fast_dtype())
        self.design = self.network.design

    @torch.no_grad()
    def examine(self, pictures: Sequence[Pixels]) -> list[Evidence]:
        if self.design.kind == "spec":
            return self._examine_spectra(pictures)
        alike: dict[tuple[int, ...], list[tuple[int, Window]]] = defaultdict(list)
        for number, picture in enumerate(pictures):
            for window in _tiles(picture):
                alike[picture[window].shape].append((number, window))
        totals, areas = np.zeros((2, len(pictures)))
        places = [np.full(_in_places(np.array(p.shape[:2])), np.nan, np.float32) for p in pictures]
        for (height, width, _), tiles in alike.items():
            at_once = max(1, BATCH_PIXELS // (height * width))
            for start in range(0, len(tiles), at_once):
                batch = tiles[start : start + at_once]
                maps = self._run(compute.as_tensor(np.stack([pictures[n][w] for n, w in batch])))
                for (number, window), found in zip(batch, maps, strict=True):
                    # PatchForensics averages probabilities, and the others log-odds.
                    mean = found.sigmoid().mean() if self._votes else found.mean()
                    totals[number] += mean.item() * height * width
                    areas[number] += height * width
                    _paste(found, places[number], window)
        totals /= areas
        if self._votes:
            totals = torch.tensor(totals).logit(1e-7).numpy()
        return [
            Evidence(float(total), np.nan_to_num(grid, nan=total))
            for total, grid in zip(totals, places, strict=True)
        ]

    @property
    def _votes(self) -> bool:
        return self.design.kind == "patchforensics"

    def _run(self, batch: Tensor) -> Tensor:
        with compute.autocast():
            return self.network(self.network.prepared(batch))  # type: ignore[no-any-return]

    def _examine_spectra(self, pictures: Sequence[Pixels]) -> list[Evidence]:
        """A spectrum has no places, and Spec reads only the middle of a picture."""
        side = self.design.crop
        middles = []
        for picture in pictures:
            top, left = (np.subtract(picture.shape[:2], side) // 2).clip(0)
            middle = compute.as_tensor(picture[top : top + side, left : left + side])
            middles.append(center_crop(middle, [side, side]))
        return [Evidence(score) for score in self._run(torch.cat(middles)).mean((1, 2)).tolist()]


def _tiles(picture: Pixels) -> list[Window]:
    """Of nearly equal size, so that none is a sliver."""
    rows, columns = (
        [
            slice(*ends)
            for ends in pairwise(np.linspace(0, side, math.ceil(side / TILE) + 1, dtype=int))
        ]
        for side in picture.shape[:2]
    )
    tiles = [(down, across) for down in rows for across in columns]
    return [
        tiles[i] for i in np.linspace(0, len(tiles) - 1, min(len(tiles), MOST_TILES), dtype=int)
    ]


def _in_places(pixels: np.ndarray) -> np.ndarray:
    return np.asarray(-(-pixels // PIXELS_A_PLACE))


def _paste(found: Tensor, places: np.ndarray, window: Window) -> None:
    (top, bottom), (left, right) = (_in_places(np.array([one.start, one.stop])) for one in window)
    places[top:bottom, left:right] = resized(found.cpu().numpy(), (right - left, bottom - top))

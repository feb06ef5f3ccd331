"""Our strongest detector of generated pictures: a small network on frozen DINOv2 features.

It reads how a picture looks, not its pixel traces, so it sees every picture at one small size.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from app.media.photos import Pixels
from workers import compute
from workers.detect.evidence import Evidence
from workers.detect.laundering import SIDE, resampled
from workers.pretrained import DINO_PATCH, DINO_WIDTH, dino_tokens

LAYERS = (2, 4, 6, 8, 10, 12)
PLACES = 16
# The class token, and the mean and the spread of the other tokens.
FEATURES = (3, len(LAYERS), DINO_WIDTH)
MOST_SQUARES, AT_ONCE = 6, 8


class DinoHead(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(FEATURES))
        self.register_buffer("spread", torch.ones(FEATURES))
        self.judge = nn.Sequential(
            nn.Flatten(),
            nn.Dropout(0.3),
            nn.Linear(math.prod(FEATURES), 256),
            nn.GELU(),
            nn.Dropout(0.3),
            nn.Linear(256, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.judge((features - self.centre) / self.spread)
        return logits[:, 0].float()


def features_of(squares: Sequence[Pixels]) -> tuple[Tensor, Tensor]:
    """The pooled features of laundered-size squares, and the tokens of their places."""
    side = PLACES * DINO_PATCH
    batch = compute.as_tensor(np.stack([resampled(square, (side, side)) for square in squares]))
    tokens = dino_tokens(batch, LAYERS).float()
    places = tokens[:, 1:]
    mean = places.mean(1)
    spread = (places.square().mean(1) - mean.square()).clamp(min=0).sqrt()
    return torch.stack([tokens[:, 0], mean, spread], 1), places


class DinoDetector:
    def __init__(self, weights: Path) -> None:
        self.head = DinoHead().to(compute.device()).eval().requires_grad_(False)
        self.head.load_state_dict(load_file(weights))

    def examine(self, pictures: Sequence[Pixels]) -> list[Evidence]:
        covers = [cover_of(picture) for picture in pictures]
        squares = [square for cover in covers for _, square in cover]
        batches = (squares[start : start + AT_ONCE] for start in range(0, len(squares), AT_ONCE))
        maps = (grid for batch in batches for grid in self._places(batch))
        found = []
        for picture, cover in zip(pictures, covers, strict=True):
            grids = [next(maps) for _ in cover]
            grids[1::2] = [grid[:, ::-1] for grid in grids[1::2]]
            joined = _joined(picture, [share for share, _ in cover], grids)
            found.append(Evidence(float(np.mean(grids)), joined))
        return found

    def _places(self, squares: Sequence[Pixels]) -> np.ndarray:
        """What each square would score if all of it looked like one place, to first order."""
        features, places = features_of(squares)
        with torch.enable_grad():
            scores = self.head(features.requires_grad_())
            (slopes,) = torch.autograd.grad(scores.sum(), features)
        pushes = (places.flatten(2) @ slopes[:, 1].flatten(1)[..., None])[..., 0]
        grids = scores.detach()[:, None] + pushes - pushes.mean(1, keepdim=True)
        return np.asarray(grids.reshape(-1, PLACES, PLACES).cpu())


def cover_of(picture: Pixels) -> list[tuple[float, Pixels]]:
    """Squares along the longer side, every other one mirrored, and how far along each lies."""
    short, long = sorted(picture.shape[:2])
    cover = []
    for number, share in enumerate(
        np.linspace(0, 1, min(max(2, math.ceil(long / short)), MOST_SQUARES))
    ):
        top, left = (round(share * (side - short)) for side in picture.shape[:2])
        square = resampled(picture[top : top + short, left : left + short], (SIDE, SIDE))
        cover.append((share, square[:, ::-1] if number % 2 else square))
    return cover


def _joined(picture: Pixels, shares: list[float], grids: list[np.ndarray]) -> np.ndarray:
    shape = [
        round(PLACES * min(side / min(picture.shape[:2]), MOST_SQUARES))
        for side in picture.shape[:2]
    ]
    total, count = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    for share, grid in zip(shares, grids, strict=True):
        top, left = (round(share * (side - PLACES)) for side in shape)
        total[top : top + PLACES, left : left + PLACES] += grid
        count[top : top + PLACES, left : left + PLACES] += 1
    return total / count

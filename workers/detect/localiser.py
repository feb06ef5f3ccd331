"""Finds and outlines a local erasure, from frozen DINOv2 features."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from app.media.photos import Pixels
from workers import compute
from workers.arrays import resized, scaled_size
from workers.detect.evidence import Evidence
from workers.layers import Residual, conv
from workers.pretrained import DINO_PATCH, DINO_WIDTH, dino_tokens

LAYERS = (3, 6, 9, 12)
VIEW_SIDE, LONGEST_SIDE = 392, 896
WIDTH = 128
# A picture's score is the mean of its most suspect places, which are this share of it.
SUSPECT_SHARE = 0.02


class LocaliserHead(nn.Module):
    """Judges each place by itself, by its neighbours, and against the picture as a whole."""

    def __init__(self) -> None:
        super().__init__()
        self.reduce = conv(len(LAYERS) * DINO_WIDTH, WIDTH, 1)
        self.whole = nn.Conv2d(WIDTH, WIDTH, 1)
        self.judge = nn.Sequential(nn.Dropout2d(0.1), Residual(WIDTH), nn.Conv2d(WIDTH, 1, 1))

    def forward(self, features: Tensor) -> Tensor:
        x = self.reduce(features)
        logits: Tensor = self.judge(x + self.whole(x.mean((2, 3), keepdim=True)))
        return logits[:, 0].float()


def features_of(view: Pixels) -> Tensor:
    """rows×columns×features, for a view whose sides are multiples of the patch."""
    tokens = dino_tokens(compute.as_tensor(view), LAYERS)[0, 1:]
    return tokens.reshape(view.shape[0] // DINO_PATCH, view.shape[1] // DINO_PATCH, -1)


def picture_score(logits: Tensor) -> Tensor:
    smooth = F.avg_pool2d(logits[:, None], 3, 1, 1, count_include_pad=False).flatten(1)
    return smooth.topk(math.ceil(SUSPECT_SHARE * smooth.shape[1])).values.mean(1)


class Localiser:
    def __init__(self, weights: Path) -> None:
        self.head = compute.placed(LocaliserHead()).eval()
        self.head.load_state_dict(load_file(weights))

    @torch.no_grad()
    def examine(self, pictures: Sequence[Pixels]) -> list[Evidence]:
        found = []
        for picture in pictures:
            features = features_of(_view_of(picture))[None].permute(0, 3, 1, 2)
            with compute.autocast():
                logits = self.head(features.to(torch.float32))
            found.append(Evidence(picture_score(logits).item(), logits[0].cpu().numpy()))
        return found


def _view_of(picture: Pixels) -> Pixels:
    """Never enlarged: that would blur it, and blur is what many fills look like."""
    height, width = picture.shape[:2]
    scale = min(1, VIEW_SIDE / math.sqrt(height * width), LONGEST_SIDE / max(height, width))
    columns, rows = scaled_size(picture, scale, DINO_PATCH)
    return resized(picture, (max(columns, 3 * DINO_PATCH), max(rows, 3 * DINO_PATCH)))

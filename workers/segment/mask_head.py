"""A Mask R-CNN mask branch: RoIAlign on a feature pyramid, then a convolutional head."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import roi_align

from app.ground.objects import CLASSES
from app.media.photos import Mask
from workers.layers import Residual, conv, doubled

SIZE = 64
# The head sees a margin around the box, so a mask can reach what a tight box cuts off.
CONTEXT = 1.25
# Out there it must be surer, though: this is the sum of two logits, or a chance of about 0.9.
BEYOND_BOX = 4
PYRAMID_WIDTHS = (256, 512, 1024 + 768)


def with_context(boxes: Tensor) -> Tensor:
    centre, half = (boxes[:, 2:] + boxes[:, :2]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    return torch.cat([centre - CONTEXT * half, centre + CONTEXT * half], 1)


def aligned(maps: Tensor, regions: Tensor, size: int, stride: int, samples: int = 2) -> Tensor:
    with torch.autocast(maps.device.type, enabled=False):
        crops: Tensor = roi_align(maps.float(), [regions], size, 1 / stride, samples, aligned=True)
    return crops


class MaskHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.reduce = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 1)
            for inputs, outputs in zip(PYRAMID_WIDTHS, (24, 32, 128), strict=True)
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(width) for width in (3, 24, 32, 128))
        self.dropout = nn.Dropout2d(0.1)
        self.place = nn.Parameter(torch.zeros(128, SIZE // 4, SIZE // 4).flatten())
        self.kind = nn.Parameter(torch.zeros(len(CLASSES) * 128))
        self.compare = conv(3 * 128, 128, 1)
        self.coarse = nn.Sequential(*(Residual(128, dilation) for dilation in (1, 2, 4)))
        self.coarse_mask = nn.Conv2d(128, 1, 1)
        self.up32 = nn.Conv2d(128, 48, 1)
        self.middle = nn.Sequential(conv(48 + 32 + 24, 48, 1), Residual(48), Residual(48, 2))
        self.up64 = nn.Conv2d(48, 16, 1)
        self.edges = conv(3, 16)
        self.fine = nn.Sequential(conv(32, 16), nn.Conv2d(16, 1, 3, padding=1))

    def crop(self, pyramid: list[Tensor], boxes: Tensor) -> list[Tensor]:
        """RoIAlign one picture's pyramid on its boxes."""
        regions = with_context(boxes)
        picture, *maps = pyramid
        at4, at8, at16 = (reduce(x) for reduce, x in zip(self.reduce, maps, strict=True))
        return [
            aligned(picture, regions, SIZE, 1),
            aligned(at4, regions, SIZE // 2, 4),
            aligned(at8, regions, SIZE // 2, 8, samples=1),
            aligned(at16, regions, SIZE // 4, 16, samples=1),
        ]

    def forward(self, crops: list[Tensor], classes: Tensor) -> tuple[Tensor, Tensor]:
        """Mask logits over each box and its margin: the fine ones, and coarse ones for training."""
        picture, at4, at8, x = (
            norm(crop.contiguous(memory_format=torch.channels_last))
            for norm, crop in zip(self.norms, crops, strict=True)
        )
        x = self.dropout(x)
        # Likeness to the middle of the box, and to all of it, tells the object from its neighbours.
        middle, whole = x[..., 5:11, 5:11].mean((2, 3), True), x.mean((2, 3), True)
        x = self.compare(torch.cat([x, x * middle, x * whole], 1))
        x = x + self.place.view(x.shape[1:]) + self.kind.view(-1, 128, 1, 1)[classes]
        x = self.coarse(x.to(memory_format=torch.channels_last))
        coarse = doubled(doubled(self.coarse_mask(x).float()))
        x = self.middle(torch.cat([doubled(self.up32(x)), at8, at4], 1))
        fine = self.fine(torch.cat([doubled(self.up64(x)), self.edges(picture)], 1))
        return coarse + fine.float(), coarse

    @torch.no_grad()
    def masks(self, pyramid: list[Tensor], boxes: Tensor, classes: Tensor) -> list[Mask]:
        """One mask a box at the picture's size, averaged over the crop and its mirror image."""
        crops = [torch.cat([crop, crop.flip(3)]) for crop in self.crop(pyramid, boxes)]
        plain, mirrored = self(crops, classes.repeat(2))[0].chunk(2)
        height, width = pyramid[0].shape[2:]
        return [
            _pasted(logits, region.tolist(), height, width)
            for logits, region in zip(plain + mirrored.flip(3), with_context(boxes), strict=True)
        ]


def _pasted(logits: Tensor, region: list[float], height: int, width: int) -> Mask:
    left, top, right, bottom = region
    rows = slice(max(0, int(top)), min(height, math.ceil(bottom)))
    columns = slice(max(0, int(left)), min(width, math.ceil(right)))
    down = (torch.arange(height)[rows] + 0.5 - top) / max(bottom - top, 1e-3)
    across = (torch.arange(width)[columns] + 0.5 - left) / max(right - left, 1e-3)
    grid = torch.stack(torch.meshgrid(across, down, indexing="xy"), -1) * 2 - 1
    mask = torch.zeros(height, width, dtype=torch.bool)
    if grid.numel():
        sampled = F.grid_sample(logits[None].cpu(), grid[None], align_corners=False)[0, 0]
        mask[rows, columns] = sampled > BEYOND_BOX * (grid.abs().amax(-1) > 1 / CONTEXT)
    return mask.numpy()

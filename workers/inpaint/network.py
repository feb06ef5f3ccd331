"""The inpainting generator: dilated convolutions and attention over a frozen ResNet-18."""

import cv2
import numpy as np
import timm
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from app.media.photos import Mask, Pixels
from workers import compute, hub
from workers.arrays import Floats, smooth_fill
from workers.layers import Residual, conv, doubled

STRIDE = 16
ENCODER_WIDTHS = (64, 128, 256)


class ResNetFeatures(nn.Module):
    """ImageNet features at strides 4, 8 and 16. Never trained, and so not shipped."""

    def __init__(self) -> None:
        super().__init__()
        self.resnet = timm.create_model("resnet18", features_only=True, out_indices=(1, 2, 3))
        weights = load_file(hub.RESNET18.fetch())
        self.resnet.load_state_dict({name: weights[name] for name in self.resnet.state_dict()})
        compute.fold_batch_norms(self.resnet.eval())
        self.requires_grad_(False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        return list(self.resnet(compute.imagenet_normalised(pictures)))


def texture_of(picture: Pixels | Floats) -> Floats:
    """How busy the picture is around each pixel, across and down: H×W×2, about 0 to 1."""
    grey = cv2.cvtColor(picture.astype(np.float32), cv2.COLOR_RGB2GRAY)
    steps = [np.abs(np.diff(grey, axis=axis, append=grey.take([-1], axis))) for axis in (1, 0)]
    return np.asarray(np.log1p(cv2.blur(np.dstack(steps), (3, 3)) / 2) / 3, np.float32)


def network_input(picture: Pixels, hole: Mask) -> Floats:
    """H×W×6: colour and texture, both spread smoothly over the hole, and the hole itself."""
    colour = smooth_fill(picture, hole)
    near_hole = cv2.dilate(hole.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    texture = smooth_fill(texture_of(colour), near_hole)
    return np.dstack([colour / 255, texture, hole]).astype(np.float32)


class Attention(nn.Module):
    """Lets every place read from the known part of the picture, however far away."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.BatchNorm2d(width)
        self.project = nn.Conv2d(width, 3 * width, 1)
        self.merge = nn.Conv2d(width, width, 1)
        self.mix = nn.Sequential(conv(width, 2 * width, 1), nn.Conv2d(2 * width, width, 1))
        # Each head prefers near places, by its own amount down and across.
        nearness = torch.logspace(-0.3, -1.8, heads)[:, None].repeat(1, 2)
        nearness[::2, 1] /= 4
        self.log_nearness = nn.Parameter(nearness.log())

    def forward(self, x: Tensor, hole: Tensor) -> Tensor:
        count, width, rows, columns = x.shape
        places = torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).to(x.device)
        apart = (places[:, None] - places[None]).abs().float()
        hidden = F.adaptive_avg_pool2d(hole, (rows, columns)).reshape(count, 1, 1, -1)
        bias = -(apart @ self.log_nearness.exp().T).permute(2, 0, 1) - 4 * hidden.to(x.dtype)
        projected = self.project(self.norm(x)).permute(0, 2, 3, 1)
        query, key, value = projected.reshape(count, rows * columns, 3, self.heads, -1).permute(
            2, 0, 3, 1, 4
        )
        weights = (query @ key.mT * query.shape[-1] ** -0.5 + bias).softmax(-1)
        read = (weights @ value).transpose(1, 2).reshape(count, rows, columns, width)
        x = x + self.merge(read.permute(0, 3, 1, 2))
        result: Tensor = x + self.mix(x)
        return result


class Generator(nn.Module):
    """Predicts colour and texture. The texture tells patch synthesis how much detail to bring."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(6, 64, 4, stride=4)
        self.adapt = nn.ModuleList(
            nn.Sequential(nn.BatchNorm2d(width), nn.Conv2d(width, width, 1))
            for width in ENCODER_WIDTHS
        )
        self.down8 = conv(64, 128, stride=2)
        self.down16 = conv(128, 256, stride=2)
        self.attention = nn.ModuleList(Attention(256, heads=4) for _ in range(3))
        self.layout = nn.ModuleList(Residual(256, dilation) for dilation in (1, 2, 1))
        self.up8 = nn.Conv2d(256, 128, 1)
        self.dilated = nn.Sequential(*(Residual(128, dilation) for dilation in (1, 2, 4, 8)))
        self.borrow = Attention(128, heads=2)
        self.settle = Residual(128)
        self.up4 = nn.Conv2d(128, 64, 1)
        self.detail = nn.Sequential(Residual(64, 2), Residual(64))
        self.up2 = conv(64, 32, 1)
        self.finish = nn.Sequential(conv(32, 32), nn.Conv2d(32, 5 * 4, 3, padding=1))
        nn.init.zeros_(self.finish.get_parameter("1.weight"))
        nn.init.zeros_(self.finish.get_parameter("1.bias"))

    def forward(self, inputs: Tensor, features: list[Tensor]) -> Tensor:
        """N×6×H×W from `network_input`, and its encoder features, to N×5×H×W."""
        hole = inputs[:, 5:]
        seen4, seen8, seen16 = (adapt(x) for adapt, x in zip(self.adapt, features, strict=True))
        x4 = self.stem(inputs * 4 - 2) + seen4
        x8 = self.down8(x4) + seen8
        x = self.down16(x8) + seen16
        for attend, residual in zip(self.attention, self.layout, strict=True):
            x = residual(attend(x, hole))
        x = self.settle(self.borrow(self.dilated(doubled(self.up8(x)) + x8), hole))
        x = self.detail(doubled(self.up4(x)) + x4)
        change = F.pixel_shuffle(self.finish(doubled(self.up2(x))), 2)
        return inputs[:, :5] + 0.2 * change.float() * hole

"""pix2pixHD (Wang et al.): a global generator inside a local enhancer, and three discriminators."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from workers.conjure.presets import Preset

SCALES = 3
WEIGHT_SPREAD = 0.02


class _InstanceNorm(nn.Module):
    """Batch norm of one picture at a time, which on a CPU is many times as fast as
    PyTorch's own."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([F.batch_norm(one, None, None, training=True) for one in x.split(1)])


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, _InstanceNorm(), nn.ReLU())


def _up(inputs: int, outputs: int) -> nn.Module:
    """Not a transposed convolution, whose checkerboard takes a long run to train away."""
    return nn.Sequential(_layer(inputs, outputs), nn.Upsample(scale_factor=2, mode="bilinear"))


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        second = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.change = nn.Sequential(_layer(width, width), second, _InstanceNorm())

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = x + self.change(x)
        return result


def _draw_weights(network: nn.Module) -> None:
    for part in network.modules():
        if isinstance(part, nn.Conv2d):
            nn.init.normal_(part.weight, 0, WEIGHT_SPREAD)


def halved(x: Tensor) -> Tensor:
    return F.avg_pool2d(x, 2)


class Generator(nn.Module):
    """Takes colours in −1 to 1, and the localiser's map if it is guided."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        widths, channels, local = preset.widths, 3 + preset.guided, preset.widths[0] // 2
        self.guided = preset.guided
        self.whole = nn.Sequential(
            _layer(channels, widths[0], 7),
            *(_layer(before, after, stride=2) for before, after in pairwise(widths)),
            *(_Block(widths[-1]) for _ in range(preset.global_blocks)),
            *(_up(before, after) for before, after in pairwise(widths[::-1])),
        )
        self.paint_whole = nn.Conv2d(widths[0], channels, 7, padding=3)
        self.look = nn.Sequential(_layer(channels, local, 7), _layer(local, widths[0], stride=2))
        self.enhance = nn.Sequential(
            *(_Block(widths[0]) for _ in range(preset.local_blocks)),
            _up(widths[0], local),
            nn.Conv2d(local, channels, 7, padding=3),
        )
        _draw_weights(self)

    def forward(self, inputs: Tensor, *, enhanced: bool = True) -> tuple[Tensor, Tensor]:
        """Colour and its opacity. Without the enhancer they have half the size."""
        whole = self.whole(halved(inputs))
        painted = self.enhance(self.look(inputs) + whole) if enhanced else self.paint_whole(whole)
        colour = painted[:, :3].float().tanh()
        return colour, painted[:, 3:].float().sigmoid() if self.guided else colour[:, :1] * 0 + 1


class Discriminators(nn.Module):
    """Each judges patches of a pair of pictures, at half the scale of the one before."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList(_judge(width) for _ in range(SCALES))
        _draw_weights(self)

    def forward(self, erased: Tensor, whole: Tensor) -> list[list[Tensor]]:
        """For each scale, every layer's features. The last are the verdicts."""
        pair, found = torch.cat([erased, whole], 1), []
        for judge in self.scales:
            features = [pair]
            for layer in judge.children():
                features.append(layer(features[-1]))
            found.append(features[1:])
            pair = halved(pair)
        return found


def _judge(width: int) -> nn.Module:
    layers = [nn.Sequential(nn.Conv2d(6, width, 4, 2, 2), nn.LeakyReLU(0.2))]
    for factor, stride in ((1, 2), (2, 2), (4, 1)):
        convolution = nn.Conv2d(factor * width, 2 * factor * width, 4, stride, 2, bias=False)
        layers.append(nn.Sequential(convolution, _InstanceNorm(), nn.LeakyReLU(0.2)))
    return nn.Sequential(*layers, nn.Conv2d(8 * width, 1, 4, 1, 2))

"""The perceptual loss: how far apart two pictures are in a frozen ImageNet network."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models import vgg19

from workers import compute, hub
from workers.inpaint.network import ResNetFeatures

# The first ReLU of each of VGG-19's five stages, and its weight in pix2pixHD.
VGG_LAYERS = {1: 1 / 32, 6: 1 / 16, 11: 1 / 8, 20: 1 / 4, 29: 1.0}


class _Vgg(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        whole = vgg19()
        whole.load_state_dict(torch.load(hub.VGG19.fetch(), weights_only=True))
        self.layers = whole.features[: max(VGG_LAYERS) + 1].requires_grad_(False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        x, features = compute.imagenet_normalised(pictures), []
        for number, layer in enumerate(self.layers):
            x = layer(x)
            if number in VGG_LAYERS:
                features.append(x)
        return features


class Perception(nn.Module):
    def __init__(self, kind: str) -> None:
        super().__init__()
        self.network = _Vgg() if kind == "vgg" else ResNetFeatures()
        self.weights = list(VGG_LAYERS.values()) if kind == "vgg" else [0.5, 1.0, 2.0]

    def forward(self, made: Tensor, true: Tensor) -> Tensor:
        """Both in −1 to 1."""
        each = zip(
            self.weights, self.network(made / 2 + 0.5), self.network(true / 2 + 0.5), strict=True
        )
        return torch.stack(
            [weight * F.l1_loss(ours, theirs) for weight, ours, theirs in each]
        ).sum()

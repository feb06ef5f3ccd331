"""The paper's four detectors. Each maps a picture, never resized, to a map of evidence."""

from dataclasses import dataclass, replace
from typing import Literal

import timm
import torch
from torch import Tensor, nn

from workers import compute

Kind = Literal["spec", "patchforensics", "wang2020", "grag2021"]


@dataclass(frozen=True)
class Architecture:
    """`last` names the backbone's last part. `crop` is the side of a training sample."""

    kind: Kind
    backbone: str
    last: str
    crop: int
    first_stride: int = 2
    pool_stride: int = 2


PUBLISHED = {
    design.kind: design
    for design in (
        Architecture("spec", "resnet34", "layer4", 224),
        Architecture("patchforensics", "resnet18", "layer1", 128),
        Architecture("wang2020", "resnet50", "layer4", 224),
        Architecture("grag2021", "resnet50", "layer4", 96, first_stride=1, pool_stride=1),
    )
}
# Small enough to train on two cores, and to ship.
BUILT_IN = {
    design.kind: design
    for design in (
        Architecture("spec", "resnet18", "layer2", 128),
        PUBLISHED["patchforensics"],
        Architecture("wang2020", "resnet18", "layer3", 128),
        replace(PUBLISHED["grag2021"], backbone="resnet18", last="layer2", crop=64, pool_stride=2),
    )
}


class TraceNetwork(nn.Module):
    """A backbone and a 1×1 convolution. The backbone's parts keep their published names."""

    def __init__(self, design: Architecture) -> None:
        super().__init__()
        self.design = design
        self.trunk = nn.Sequential()
        for name, part in timm.create_model(design.backbone).named_children():
            self.trunk.add_module(name, part)
            if name == design.last:
                break
        if design.backbone.startswith("resnet"):
            self.trunk.conv1.stride = (design.first_stride,) * 2  # type: ignore[assignment]
            self.trunk.maxpool.stride = design.pool_stride  # type: ignore[assignment]
        *_, norm = (part for part in self.trunk.modules() if isinstance(part, nn.BatchNorm2d))
        two_classes = design.kind in ("spec", "patchforensics")
        self.head = nn.Conv2d(norm.num_features, 1 + two_classes, 1)

    def prepared(self, pictures: Tensor) -> Tensor:
        """N×3×H×W in 0–255, as this detector's authors normalise it."""
        if self.design.kind == "spec":
            return _spectrum(pictures / 255)
        if self.design.kind == "patchforensics":
            return pictures / 127.5 - 1
        return compute.imagenet_normalised(pictures / 255)

    def forward(self, inputs: Tensor) -> Tensor:
        """N×rows×columns: the log-odds that each place is generated."""
        logits: Tensor = self.head(self.trunk(inputs)).float()
        if logits.shape[1] == 1:
            return logits[:, 0]
        return logits[:, 0] - logits[:, 1]  # class 0 is fake


def _spectrum(pictures: Tensor) -> Tensor:
    amplitude = (torch.fft.fft2(pictures).abs() + 1e-3).log()
    values = amplitude.flatten(2)
    low, high = (
        values.kthvalue(round(share * values.shape[2])).values[..., None, None]
        for share in (0.05, 0.95)
    )
    scaled: Tensor = (2 * (amplitude - low) / (high - low).clamp(min=1e-6) - 1).clamp(-1, 1)
    return scaled.contiguous(memory_format=torch.channels_last)

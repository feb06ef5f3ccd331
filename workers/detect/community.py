"""Community Forensics (Park and Owens): a ViT that was trained on thousands of generators."""

from collections.abc import Sequence
from pathlib import Path

import timm
import torch
from PIL import Image
from safetensors.torch import load_file
from torchvision.transforms.functional import center_crop, resize, to_tensor

from app.media.photos import Pixels
from workers import compute
from workers.detect.evidence import Evidence

RESIZE, CROP = 440, 384


class CommunityForensics:
    def __init__(self, weights: Path) -> None:
        self.vit = compute.placed(timm.create_model("vit_small_patch16_384", num_classes=1)).eval()
        self.vit.load_state_dict({k.removeprefix("vit."): v for k, v in load_file(weights).items()})

    @torch.no_grad()
    def examine(self, pictures: Sequence[Pixels]) -> list[Evidence]:
        # A strip would be enlarged without bound, and only its middle is read.
        middles = (center_crop(Image.fromarray(p), [min(p.shape[:2])] * 2) for p in pictures)
        crops = [to_tensor(center_crop(resize(one, RESIZE), CROP)) for one in middles]
        with compute.autocast():
            logits = self.vit(compute.imagenet_normalised(torch.stack(crops).to(compute.device())))
        return [Evidence(score) for score in logits[:, 0].tolist()]

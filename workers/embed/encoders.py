"""CLIP, DINOv2 and ViT behind one interface that gradients pass through."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.transforms.functional import normalize
from transformers import CLIPModel, Dinov2Model, ViTModel

from app.ground.errors import UserError
from app.media.photos import Pixels
from workers import compute
from workers.arrays import Floats
from workers.choosing import Chosen
from workers.pretrained import frozen

# The class, and the mean and spread by which each family's makers normalise colours.
FAMILIES: dict[str, tuple[Any, list[float], list[float]]] = {
    "clip": (CLIPModel, [0.48145466, 0.4578275, 0.40821073], [0.26862954, 0.26130258, 0.27577711]),
    "dinov2": (Dinov2Model, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    "vit": (ViTModel, [0.5] * 3, [0.5] * 3),
}
DINOV2_SIDE = 224


class Network:
    def __init__(self, weights: Path) -> None:
        family = json.loads((weights.parent / "config.json").read_bytes()).get("model_type")
        if family not in FAMILIES:
            raise UserError(
                f"{weights.parent} holds a “{family}”, not one of {', '.join(FAMILIES)}."
            )
        kind, self.mean, self.spread = FAMILIES[family]
        network = frozen(kind, weights.parent).to(compute.fast_dtype())
        self.tower = network.vision_model if family == "clip" else network
        self.project = network.visual_projection if family == "clip" else None
        self.side = DINOV2_SIDE if family == "dinov2" else self.tower.config.image_size

    def embed(self, pictures: Tensor) -> Tensor:
        """Squares of any one size, N×3×H×W in 0–1, to vectors of length one."""
        pictures = F.interpolate(pictures, (self.side,) * 2, mode="bicubic", antialias=True)
        inputs = normalize(pictures, self.mean, self.spread).to(compute.fast_dtype())
        seen = self.tower(pixel_values=inputs)
        vectors = self.project(seen.pooler_output) if self.project else seen.last_hidden_state[:, 0]
        return F.normalize(vectors.float(), dim=1)

    @torch.no_grad()
    def vectors(self, views: Pixels) -> Floats:
        with compute.within_memory():
            return np.asarray(self.embed(compute.as_tensor(views) / 255).cpu())


Encoder = Chosen[Network]

"""The built-in inpainter: the GAN lays out the hole, and the photo's own patches fill
in the detail."""

import math
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from app.media.photos import Mask, Pixels
from workers import compute
from workers.arrays import resized, resized_hole, scaled_size
from workers.inpaint.level import Guide
from workers.inpaint.network import STRIDE, Generator, ResNetFeatures, network_input
from workers.inpaint.patches import synthesise

GUIDE_PIXELS = 256 * 256
GUIDE_LONGEST_SIDE = 640


class BuiltinInpainter:
    def __init__(self, weights: Path) -> None:
        self.encoder = compute.placed(ResNetFeatures())
        self.generator = compute.placed(Generator()).eval()
        self.generator.load_state_dict(load_file(weights))

    def paint(self, crop: Pixels, hole: Mask) -> Pixels:
        return synthesise(crop, hole, self.guide(crop, hole), from_regions=True)

    @torch.no_grad()
    def guide(self, crop: Pixels, hole: Mask) -> Guide:
        """The mean of the GAN's fills of the crop and of its mirror image."""
        scale = min(math.sqrt(GUIDE_PIXELS / hole.size), GUIDE_LONGEST_SIDE / max(hole.shape))
        size = scaled_size(crop, scale, multiple=STRIDE)
        inputs = network_input(resized(crop, size), resized_hole(hole, size))
        both = compute.as_tensor(np.stack([inputs, inputs[:, ::-1]]))
        with compute.autocast():
            plain, mirrored = self.generator(both, self.encoder(both[:, :3]))
        mean = ((plain + mirrored.flip(2)) / 2).permute(1, 2, 0).cpu().numpy()
        return Guide(mean[..., :3].clip(0, 1) * 255, np.ascontiguousarray(mean[..., 3:]))

"""Public inpainters on ONNX Runtime. Both work at 512 pixels; larger crops get patch synthesis."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np
import onnxruntime

from app.media.photos import Mask, Pixels
from workers import compute
from workers.arrays import resized, resized_hole, size_of, widened
from workers.inpaint.level import Guide
from workers.inpaint.network import texture_of
from workers.inpaint.patches import synthesise

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
SIDE = 512
# Up to this enlargement the model's own fill is sharp enough.
MAX_ENLARGEMENT = 1.5
# MI-GAN's pipeline blends its input, where the hole is black, over the mask's outer three rows
# and columns. Across a corner that is over four pixels.
BLEND_REACH = 5


class _OnnxInpainter(ABC):
    def __init__(self, weights: Path) -> None:
        gpu = compute.device().type == "cuda" and CUDA in onnxruntime.get_available_providers()
        providers = [CUDA, CPU] if gpu else [CPU]
        self.session = onnxruntime.InferenceSession(weights, providers=providers)
        # The usual package has no CUDA, and the other drops it if its libraries do not load.
        self.device_name = compute.device_name() if CUDA in self.session.get_providers() else "CPU"

    def paint(self, crop: Pixels, hole: Mask) -> Pixels:
        square, square_hole = resized(crop, (SIDE, SIDE)), resized_hole(hole, (SIDE, SIDE))
        filled = np.where(square_hole[..., None], self._run(square, square_hole), square)
        if hole.size <= (MAX_ENLARGEMENT * SIDE) ** 2:
            return resized(filled, size_of(crop))
        guide = Guide(filled.astype(np.float32), texture_of(filled))
        return synthesise(crop, hole, guide, from_regions=False)

    @abstractmethod
    def _run(self, square: Pixels, hole: Mask) -> Pixels: ...


class Lama(_OnnxInpainter):
    """Takes floats in 0–1 with 1 for the hole, and gives floats in 0–255."""

    def _run(self, square: Pixels, hole: Mask) -> Pixels:
        image = square.transpose(2, 0, 1)[None] / np.float32(255)
        inputs = {"image": image, "mask": hole[None, None].astype(np.float32)}
        (output,) = self.session.run(["output"], inputs)
        return np.asarray(output[0].transpose(1, 2, 0).round().clip(0, 255), np.uint8)


class MiGan(_OnnxInpainter):
    """Takes bytes with 0 for the hole and 255 to keep, and gives bytes."""

    def _run(self, square: Pixels, hole: Mask) -> Pixels:
        keep = np.where(widened(hole, BLEND_REACH), np.uint8(0), np.uint8(255))
        inputs = {"image": square.transpose(2, 0, 1)[None], "mask": keep[None, None]}
        (result,) = self.session.run(["result"], inputs)
        return np.asarray(result[0].transpose(1, 2, 0), np.uint8)

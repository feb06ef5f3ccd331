"""Warm time a photo, file to file, beside the stock pipeline; and 12 MP beside 1.5 MP.

pip install PyPatchMatch
python benchmarks/erase_speed.py MANIFEST [PHOTOS]
"""

import json
import math
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from patchmatch import patch_match
from PIL import Image
from torchvision.models.detection import maskrcnn_resnet50_fpn
from torchvision.transforms.functional import to_tensor

from app.ground.writing import Outputs
from workers.erase.eraser import Eraser
from workers.erase.files import erase_file
from workers.erase.orders import Order, Place, in_manifest


def timed(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


@torch.inference_mode()
def stock_pipeline(network: torch.nn.Module, order: Order, out: Path) -> None:
    """Mask R-CNN runs for its time only; PatchMatch fills our mask, so both fill the same hole."""
    photo = Image.open(order.photo).convert("RGB")
    network([to_tensor(photo)])
    mask = np.array(Image.open(out / "mask.png"))
    Image.fromarray(patch_match.inpaint(np.array(photo), mask)).save(out / "stock.png")


def at_megapixels(order: Order, megapixels: float, out: Path) -> Order:
    """Grain is added, or an enlarged photo would be unfairly quick to compress."""
    photo = Image.open(order.photo).convert("RGB")
    scale = math.sqrt(megapixels * 1e6 / (photo.width * photo.height))
    pixels = np.asarray(photo.resize((round(photo.width * scale), round(photo.height * scale))))
    grain = np.random.default_rng(0).integers(-4, 5, (*pixels.shape[:2], 1), np.int16)
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(out / "in.jpg", quality=92)
    return replace(order, photo=out / "in.jpg")


def main(manifest: Path, count: int, out: Path) -> None:
    os.environ |= {"DEEPANGEL_SEGMENTER": "builtin", "DEEPANGEL_INPAINTER": "builtin"}
    every = in_manifest(manifest, None)
    orders, eraser = every[len(every) // count // 2 :: len(every) // count][:count], Eraser()

    def ours(order: Order) -> float:
        return timed(
            erase_file, eraser, order, Place(Outputs.of("speed", out), "ours.png", "mask.png")
        )

    ours(orders[0])
    sizes = {mp: np.mean([ours(at_megapixels(one, mp, out)) for one in orders]) for mp in (1.5, 12)}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(json.dumps({"seconds_by_megapixels": sizes, "peak_gb": peak}), flush=True)

    network = maskrcnn_resnet50_fpn(weights=None, weights_backbone=None).eval()
    network([torch.rand(3, 64, 64)])
    pairs = [(ours(order), timed(stock_pipeline, network, order, out)) for order in orders]
    mine, stock = np.mean(pairs, axis=0)
    worst = max(first / second for first, second in pairs)
    print(json.dumps({"ours": mine, "stock": stock, "ratio": mine / stock, "worst_ratio": worst}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 8, Path(folder))

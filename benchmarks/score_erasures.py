"""Scores a folder of erased photos. docs/benchmarks.md explains the figures.

deepangel erase --manifest MANIFEST --exact-mask --out RESULTS
python benchmarks/score_erasures.py MANIFEST RESULTS

The manifest's columns are `file` and `mask` for holes whose true background is known, or else
`file`, `object` and `erased`: a reference erasure, which shows where the object was. Rows whose
`objects_removed` is 0 are left out. RESULTS holds a PNG or a JPEG named like each row's `file`.
"""

import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
import torch
from rich.progress import track
from torch.nn import functional as F
from transformers import DetrForObjectDetection, Dinov2Model, ViTModel

from app.ground.errors import UserError
from app.ground.spreadsheets import read_rows
from app.media.photos import MAX_PIXELS, Mask, Pixels, decode
from workers import compute, hub
from workers.arrays import Floats
from workers.pretrained import DINO_PATCH, frozen

LONGEST_SIDE, DINO_SIDE = 640, 448
VIT_SIDE, VIT_PATCH, VIT_LAYER = 320, 16, 9
# A patch is in a region if this much of it is, and DETR finds an object if it is this sure.
MOSTLY, SURE = 0.6, 0.8
VISIBLE_CHANGE = 8

Scores = dict[str, float]


@cache
def judge(kind: type, weights: hub.HubWeights) -> Any:
    """In fp32, unlike the product's own copies, so that every machine gives the same figures."""
    return frozen(kind, weights.fetch().parent)


def shrunk(picture: Any, size: tuple[int, int]) -> Any:
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def read(path: Path) -> Pixels:
    picture = decode(path, MAX_PIXELS).pixels
    scale = min(1, LONGEST_SIDE / max(picture.shape))
    return np.asarray(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


def normalised(picture: Pixels) -> torch.Tensor:
    return compute.imagenet_normalised(compute.as_tensor(picture) / 255)


def grid_of(picture: Pixels | Mask) -> tuple[int, int]:
    sides = picture.shape[:2]
    rows, columns = (max(2, round(side * DINO_SIDE / max(sides) / DINO_PATCH)) for side in sides)
    return columns, rows


def patch_features(picture: Pixels) -> Floats:
    """DINOv2's, of length one, a row for each patch."""
    columns, rows = grid_of(picture)
    inputs = normalised(shrunk(picture, (columns * DINO_PATCH, rows * DINO_PATCH)))
    tokens = judge(Dinov2Model, hub.DINOV2)(pixel_values=inputs).last_hidden_state[0, 1:]
    return np.asarray(F.normalize(tokens, dim=1).cpu())


def coverage(region: Mask, grid: tuple[int, int] | None = None) -> Floats:
    """The share of each patch that lies in the region."""
    return np.asarray(shrunk(region.astype(np.float32), grid or grid_of(region))).ravel()


def changed(before: Pixels, after: Pixels) -> Mask:
    differs = cv2.blur(np.abs(before.astype(np.float32) - after).max(2), (5, 5)) > VISIBLE_CHANGE
    without_specks = cv2.morphologyEx(differs.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    return cv2.morphologyEx(without_specks, cv2.MORPH_CLOSE, np.ones((15, 15))) > 0


def shows(picture: Pixels, name: str) -> bool:
    detr = judge(DetrForObjectDetection, hub.DETR)
    chances = detr(pixel_values=normalised(picture)).logits[0].softmax(-1)
    return bool(chances[:, detr.config.label2id[name]].max() > SURE)


def vit_error(result: Pixels, truth: Pixels, hole: Mask) -> float:
    """No model of the project may train on this network, so that it stays a fair judge."""
    pair = np.stack([shrunk(picture, (VIT_SIDE, VIT_SIDE)) for picture in (result, truth)])
    states = judge(ViTModel, hub.VIT)(
        pixel_values=compute.as_tensor(pair) / 127.5 - 1,
        interpolate_pos_encoding=True,
        output_hidden_states=True,
    ).hidden_states
    errors = 1 - torch.cosine_similarity(*states[VIT_LAYER][:, 1:], dim=1).cpu().numpy()
    across = VIT_SIDE // VIT_PATCH
    return float(np.average(errors, weights=coverage(hole, (across, across))))


def score_removal(result: Pixels, original: Pixels, reference: Pixels, name: str) -> Scores:
    theirs, ours = changed(original, reference), changed(original, result)
    scores = {"changed_share": ours.mean()}
    if shows(original, name):
        scores["object_remains"] = float(shows(result, name))
    inside, outside = coverage(theirs) > MOSTLY, coverage(theirs | ours) == 0
    if inside.any() and outside.any():
        likeness = patch_features(result)[inside] @ patch_features(original)[outside].T
        scores["foreignness"] = 1 - likeness.max(1).mean()
    return scores


def score_hole(result: Pixels, truth: Pixels, hole: Mask) -> Scores:
    def detail(picture: Pixels) -> float:
        return float(np.abs(cv2.Laplacian(picture.mean(2), cv2.CV_64F))[hole].mean() + 1)

    likeness = (patch_features(result) * patch_features(truth)).sum(1)
    return {
        "feature_error": 1 - likeness[coverage(hole) > MOSTLY].mean(),
        "vit_error": vit_error(result, truth, hole),
        "pixel_error": np.abs(result.astype(float) - truth)[hole].mean(),
        "sharpness": detail(result) / detail(truth),
    }


def score_row(row: dict[str, str], root: Path, results: Path) -> Scores:
    png = results / f"{Path(row['file']).stem}.png"
    result, photo = read(png if png.exists() else png.with_suffix(".jpg")), read(root / row["file"])
    if "mask" in row:
        return score_hole(result, photo, read(root / row["mask"])[..., 0] > 127)
    return score_removal(result, photo, read(root / row["erased"]), row["object"])


def score(manifest: Path, results: Path) -> Scores:
    """Each figure is a mean over the photos that have it."""
    layouts = {"file", "mask"}, {"file", "object", "erased"}
    rows = read_rows(manifest.read_bytes(), manifest.name, *layouts).values()
    wanted = [row for row in rows if row.get("objects_removed") != "0"]
    scores = [score_row(row, manifest.parent, results) for row in track(wanted, transient=True)]
    means = pd.DataFrame(scores, dtype=float).mean().sort_index().round(3)
    return {"photos": len(scores), **means}


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        print(json.dumps(score(Path(sys.argv[1]), Path(sys.argv[2]))))
    except UserError as error:
        sys.exit(str(error))

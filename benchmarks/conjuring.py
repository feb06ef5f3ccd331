"""Inside the erased region, is a conjured photo closer to the original than its input is?

    deepangel erase ORIGINALS --object person --out ERASED
    python benchmarks/conjuring.py ORIGINALS ERASED SHEET.png

The distance is one minus the cosine of patch features, in two networks that were not the loss.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.nn import functional as F
from transformers import ViTModel

from app.media.photos import Photo, Pixels, decode
from deepangel.training_pairs import beside_originals
from workers import compute, hub
from workers.arrays import resized
from workers.catalogue import CONJURER
from workers.choosing import choose
from workers.pretrained import dino_tokens, frozen

SIDE = 224


@torch.no_grad()
def patch_features(pictures: list[Pixels], vit: ViTModel) -> dict[str, torch.Tensor]:
    batch = compute.as_tensor(np.stack([resized(one, (SIDE, SIDE)) for one in pictures]))
    return {
        "DINOv2": dino_tokens(batch, [12])[:, 1:, 0].float(),
        "ViT": vit(pixel_values=batch / 127.5 - 1).last_hidden_state[:, 1:],
    }


if __name__ == "__main__":
    originals, erasures, sheet = map(Path, sys.argv[1:])
    vit, distances, tiles = frozen(ViTModel, hub.VIT.fetch().parent), {}, []
    for pair in beside_originals(erasures, originals):
        original, erased = decode(pair.original).pixels, decode(pair.erased).pixels
        mask = decode(erasures / "masks" / pair.erased.name).pixels[..., 0] / np.float32(255)
        if not mask.any():
            continue
        three = [original, erased, choose(CONJURER).model.summon(Photo(erased)).photo.pixels]
        tiles.append(np.hstack([resized(one, (210, 160)) for one in three]))
        for name, features in patch_features(three, vit).items():
            inside = resized(mask, (round(features.shape[1] ** 0.5),) * 2).ravel()
            apart = 1 - F.cosine_similarity(features[:1], features[1:], dim=2).cpu().numpy()
            distances.setdefault(name, []).append(np.average(apart, 1, inside))
    for name, rows in distances.items():
        before, after = np.transpose(rows)
        print(
            f"{name}: {before.mean():.3f} to {after.mean():.3f}, closer in "
            f"{(after < before).sum()} of {len(rows)}"
        )
    rows = [np.hstack(tiles[i : i + 3]) for i in range(0, min(len(tiles), 24) - 2, 3)]
    Image.fromarray(np.vstack(rows)).save(sheet)

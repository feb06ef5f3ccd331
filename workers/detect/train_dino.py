"""Trains the head of the DINOv2 detector on laundered views of a labelled folder."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from app.forensics.labelled import Example
from app.media.photos import Pixels
from workers import compute
from workers.detect.dino import DinoHead, features_of
from workers.detect.examples import balancing_weights, views_of, with_short_side
from workers.detect.laundering import laundered
from workers.training import claim_folder, export, resumable_steps, save_tensors

BATCH, RATE, SMOOTHING = 128, 5e-4, 0.05
SMALL_SOURCE = 256


def train_dino(folder: Path, examples: Sequence[Example], out: Path, steps: int, seed: int) -> Path:
    claim_folder(out, "dinov2.safetensors")
    kept, features = cached_features(folder, examples, out, seed)
    head = fit(kept, features, out, steps, seed)
    export(head, out / "dinov2.safetensors")
    return out / "dinov2.safetensors"


def cached_features(
    folder: Path, examples: Sequence[Example], cache: Path, seed: int
) -> tuple[list[Example], Tensor]:
    """Pictures × views × features. DINOv2 is frozen, so each is computed once and kept."""

    def file_of(example: Example) -> Path:
        status = (folder / example.name).stat()
        key = f"{example.name} {status.st_size} {status.st_mtime_ns} {seed}"
        return cache / "features" / hashlib.sha256(key.encode(errors="replace")).hexdigest()[:24]

    missing = [one for one in examples if not file_of(one).exists()]
    for example, views in views_of(folder, missing, _views, seed):
        save_tensors(features_of(list(views))[0].half().cpu(), file_of(example))
    kept = [one for one in examples if file_of(one).exists()]
    return kept, torch.stack([torch.load(file_of(one), weights_only=True) for one in kept])


def fit(
    examples: Sequence[Example], features: Tensor, out: Path, steps: int, seed: int
) -> DinoHead:
    torch.manual_seed(seed)
    head = DinoHead()
    head.spread, head.centre = torch.std_mean(features[:, 0].float(), 0)
    head.spread = head.spread + 1e-3
    head.to(compute.device())
    optimiser = torch.optim.AdamW(head.parameters(), RATE, weight_decay=0.1, fused=True)
    chances = balancing_weights(examples)
    truth = torch.tensor([1 - SMOOTHING if one.is_fake else SMOOTHING for one in examples])
    for progress, rng, _ in resumable_steps(
        out, steps, seed, {"head": head, "optimiser": optimiser}, examples
    ):
        drawn = rng.choice(len(examples), BATCH, p=chances)
        batch = features[drawn, rng.integers(features.shape[1], size=BATCH)]
        with compute.autocast(training=True):
            logits = head(batch.to(compute.device()).float())
        optimiser.param_groups[0]["lr"] = RATE * min(1, 2 * (1 - progress))
        optimiser.zero_grad()
        torch.autograd.backward(
            F.binary_cross_entropy_with_logits(logits, truth[drawn].to(logits.device))
        )
        optimiser.step()
    return head.eval()


def _views(picture: Pixels, rng: np.random.Generator) -> Pixels:
    """Older generators make small pictures, so others are made small too: size must not tell."""
    shrunk = min(picture.shape[:2]) > SMALL_SOURCE and rng.random() < 0.5
    second = with_short_side(picture, SMALL_SOURCE) if shrunk else picture
    return np.stack([laundered(picture, rng), laundered(second, rng)[:, ::-1]])

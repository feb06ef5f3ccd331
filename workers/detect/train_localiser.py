"""Trains the erasure localiser on edits that it makes itself."""

import logging
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch import Tensor
from torch.nn import functional as F

from workers import compute
from workers.arrays import resized
from workers.catalogue import INPAINTER, models_for
from workers.choosing import load
from workers.detect.edits import edited_view
from workers.detect.localiser import VIEW_SIDE, LocaliserHead, features_of, picture_score
from workers.pretrained import DINO_PATCH
from workers.training import (
    Optimiser,
    claim_folder,
    export,
    resumable_steps,
    save_tensors,
    signature_of,
    training_photos,
)

log = logging.getLogger(__name__)

# A quarter of the samples are small, as pictures from social networks are.
SIDES = (VIEW_SIDE, VIEW_SIDE, VIEW_SIDE, 224)
BATCH = 12
WINDOW = 16


def train_localiser(folders: list[Path], out: Path, steps: int, samples: int, seed: int) -> Path:
    claim_folder(out, "localiser.safetensors")
    files = _samples(folders, out / "samples", samples, seed)
    torch.manual_seed(seed)
    head = compute.placed(LocaliserHead())
    optimiser = Optimiser(head, rate=2e-3, weight_decay=0.3)
    weights, losses = out / "localiser.safetensors", []
    state = {"head": head, "optimiser": optimiser}
    for progress, rng, checkpoint_due in resumable_steps(
        out, steps, seed, state, (folders, samples)
    ):
        windows = [_window(files[i], rng) for i in rng.integers(len(files), size=BATCH)]
        features, truth = (
            torch.stack(part).to(compute.device()) for part in zip(*windows, strict=True)
        )
        with compute.autocast(training=True):
            logits = head(features.permute(0, 3, 1, 2).float())
        edited = truth.mean((1, 2)) > 0.01
        loss = F.binary_cross_entropy_with_logits(logits, truth)
        loss = loss + 0.1 * F.binary_cross_entropy_with_logits(
            picture_score(logits), edited.float()
        )
        optimiser.step(loss, progress)
        losses.append(loss.item())
        if checkpoint_due:
            log.info("%.0f%% loss %.4f", 100 * progress, np.mean(losses))
            losses.clear()
            export(head, weights)
    return weights


def _samples(folders: list[Path], cache: Path, count: int, seed: int) -> list[Path]:
    """DINOv2 is frozen, so each sample's features are computed once and kept on disk."""
    files = [cache / f"{signature_of((seed, folders))}-{number}.pt" for number in range(count)]
    if missing := [number for number, file in enumerate(files) if not file.exists()]:
        photos = training_photos(folders, 200, 400_000)
        inpainter = load(models_for(INPAINTER)["builtin"]).model
        for number in track(missing, "Making edits"):
            rng, side = np.random.default_rng([seed, number]), SIDES[number % len(SIDES)]
            view, hole = edited_view(photos[rng.integers(len(photos))], side, inpainter, rng)
            share = resized(hole.astype(np.float32), (side // DINO_PATCH,) * 2)
            save_tensors((features_of(view).half().cpu(), torch.tensor(share)), files[number])
    return files


def _window(file: Path, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    features, truth = torch.load(file, weights_only=True, mmap=True)
    top, left = rng.integers(len(truth) - WINDOW + 1, size=2)
    window = np.s_[top : top + WINDOW, left : left + WINDOW]
    return features[window], truth[window]

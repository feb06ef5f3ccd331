"""Trains the DnCNN to find Gaussian noise of unknown strength in photos."""

import logging
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

from workers import compute
from workers.detect.denoiser import DnCnn
from workers.detect.laundering import random_window
from workers.training import Optimiser, claim_folder, export, resumable_steps, training_photos

log = logging.getLogger(__name__)

SIDE, BATCH = 48, 16
STRONGEST_NOISE = 25


def train_denoiser(folders: list[Path], out: Path, steps: int, seed: int) -> Path:
    claim_folder(out, "denoiser.safetensors")
    photos = training_photos(folders, SIDE, 200_000)
    torch.manual_seed(seed)
    network = compute.placed(DnCnn())
    optimiser = Optimiser(network, rate=4e-3, weight_decay=0)
    weights, state = out / "denoiser.safetensors", {"network": network, "optimiser": optimiser}
    for progress, rng, checkpoint_due in resumable_steps(out, steps, seed, state, folders):
        crops = [random_window(photos[i], SIDE, rng) for i in rng.integers(len(photos), size=BATCH)]
        clean = compute.as_tensor(np.stack(crops)) / 127.5 - 1
        strength = torch.rand(BATCH, 1, 1, 1, device=clean.device) * STRONGEST_NOISE / 127.5
        noise = torch.randn_like(clean) * strength
        with compute.autocast(training=True):
            found = network(clean + noise).float()
        loss = F.l1_loss(found, noise)
        optimiser.step(loss, progress)
        if checkpoint_due:
            log.info("%.0f%% noise left %.0f%%", 100 * progress, 100 * loss / noise.abs().mean())
            export(network, weights)
    return weights

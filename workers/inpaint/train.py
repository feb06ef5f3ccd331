"""Trains the inpainting GAN on any folders of photos."""

import logging
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from app.media.photos import Pixels
from workers import compute
from workers.inpaint.discriminator import Discriminator, mean_in_hole
from workers.inpaint.network import Generator, ResNetFeatures, network_input, texture_of
from workers.inpaint.samples import random_crop, random_hole
from workers.training import (
    Optimiser,
    claim_folder,
    export,
    resumable_steps,
    save_sheet,
    training_photos,
)

log = logging.getLogger(__name__)

SIDE = 160
WEIGHTS = {"colour": 10.0, "texture": 3.0, "features": 2.0, "adversarial": 0.15}
# The discriminator joins once the layout is learned: until then it only costs time.
ADVERSARIAL_FROM = 0.35


def train_inpainter(folders: list[Path], out: Path, steps: int, batch: int, seed: int) -> Path:
    claim_folder(out, "inpainter.safetensors", "samples.png")
    photos = training_photos(folders, SIDE, 200_000)
    torch.manual_seed(seed)
    encoder, generator = compute.placed(ResNetFeatures()), compute.placed(Generator())
    discriminator = Discriminator().to(compute.device())
    average = AveragedModel(generator, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True)
    optimiser = Optimiser(generator, rate=2e-3, weight_decay=0.05)
    judge_optimiser = torch.optim.Adam(discriminator.parameters(), 1e-3, betas=(0.0, 0.99))
    state = {
        "generator": generator,
        "average": average,
        "discriminator": discriminator,
        "optimiser": optimiser,
        "judge_optimiser": judge_optimiser,
    }
    weights = out / "inpainter.safetensors"
    history: list[dict[str, float]] = []

    for progress, rng, checkpoint_due in resumable_steps(
        out, steps, seed, state, (len(photos), folders, batch)
    ):
        inputs, truth = _batch(photos, batch, rng)
        hole, real = inputs[:, 5:], truth[:, :3]
        with compute.autocast(training=True):
            real_features = encoder(real)
            predicted = generator(inputs, encoder(inputs[:, :3]))
            fake = predicted[:, :3]
            fake_features = encoder(fake)
            error = (predicted - truth).abs()
            losses = {
                "colour": mean_in_hole(error[:, :3], hole),
                "texture": mean_in_hole(error[:, 3:], hole),
                "features": _mean(
                    [
                        mean_in_hole((ours - true).abs(), hole) / true.abs().mean()
                        for ours, true in zip(fake_features, real_features, strict=True)
                    ]
                ),
            }
            if progress > ADVERSARIAL_FROM:
                losses["adversarial"] = _doubt(discriminator(fake, fake_features), hole)
        optimiser.step(torch.stack([WEIGHTS[k] * v for k, v in losses.items()]).sum(), progress)
        average.update_parameters(generator)

        if progress > ADVERSARIAL_FROM:
            with compute.autocast(training=True):
                on_fake = discriminator(fake.detach(), [x.detach() for x in fake_features])
                on_real = discriminator(real, real_features)
            judge_optimiser.zero_grad()
            torch.autograd.backward(_doubt(on_real, hole) + _doubt([-x for x in on_fake], hole))
            judge_optimiser.step()

        history.append({name: loss.item() for name, loss in losses.items()})
        if checkpoint_due:
            means = {k: np.mean([row[k] for row in history if k in row]) for k in losses}
            log.info(
                "%.0f%% %s", 100 * progress, " ".join(f"{k} {v:.4f}" for k, v in means.items())
            )
            history.clear()
            export(average.module, weights)
            sheet = torch.cat([real * (1 - hole), fake, real])
            save_sheet(sheet, out / "samples.png", batch)
    return weights


def _batch(photos: list[Pixels], count: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    crops = [random_crop(photos[i], SIDE, rng) for i in rng.integers(len(photos), size=count)]
    inputs = [network_input(crop, random_hole(SIDE, rng)) for crop in crops]
    truth = [np.dstack([crop / np.float32(255), texture_of(crop)]) for crop in crops]
    return compute.as_tensor(np.stack(inputs)), compute.as_tensor(np.stack(truth))


def _doubt(verdicts: list[Tensor], hole: Tensor) -> Tensor:
    """The non-saturating loss of calling the hole's patches real."""
    return _mean([mean_in_hole(F.softplus(-verdict), hole) for verdict in verdicts])


def _mean(losses: list[Tensor]) -> Tensor:
    return torch.stack(losses).mean()

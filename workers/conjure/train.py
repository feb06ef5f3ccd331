"""Trains pix2pixHD from erased photos to their originals."""

import json
import logging
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from app.ground.errors import UserError
from app.media.photos import Pixels
from workers import compute
from workers.arrays import Floats, resized, scaled_size, size_of
from workers.conjure.conjurer import hint_for, network_input
from workers.conjure.network import Discriminators, Generator, halved
from workers.conjure.perception import Perception
from workers.conjure.presets import Preset
from workers.training import claim_folder, export, resumable_steps, save_sheet

log = logging.getLogger(__name__)

RATE, BETAS = 2e-4, (0.5, 0.999)
WEIGHTS = {"adversarial": 1.0, "matching": 10.0, "perceptual": 10.0, "opacity": 10.0}
# The global generator trains alone, at half the size, for this share of the run.
GLOBAL_ALONE = 0.4
SMALLEST_CROP = 0.65
SHEET_PAIRS = 8


@dataclass(frozen=True)
class Pair:
    erased: Pixels
    original: Pixels
    hint: Floats | None


def rate_at(progress: float) -> float:
    return RATE * min(1, 2 * (1 - progress))


def train_conjurer(
    photos: Iterable[tuple[Pixels, Pixels]], preset: Preset, out: Path, seed: int
) -> Path:
    """`photos` are pairs of an original and its erasure."""
    claim_folder(out, "conjurer.safetensors", "samples-[0-9][0-9][0-9].png")
    perception = compute.placed(Perception(preset.perception))
    pairs = [_pair(original, erased, preset) for original, erased in photos]
    if not pairs:
        raise UserError("There are no pairs to train on.")
    log.info("Training on %d pairs", len(pairs))
    torch.manual_seed(seed)
    generator, judges = (
        compute.placed(Generator(preset)),
        compute.placed(Discriminators(preset.judge_width)),
    )
    average = AveragedModel(generator, multi_avg_fn=get_ema_multi_avg_fn(0.98))
    own, theirs = (
        torch.optim.Adam(x.parameters(), RATE, BETAS, fused=True) for x in (generator, judges)
    )
    state = {
        "generator": generator,
        "average": average,
        "judges": judges,
        "own": own,
        "theirs": theirs,
    }
    steps, weights = (
        preset.epochs * math.ceil(len(pairs) / preset.batch),
        out / "conjurer.safetensors",
    )

    recipe = replace(preset, epochs=0), [int(pair.erased.sum()) for pair in pairs]

    for progress, rng, checkpoint_due in resumable_steps(out, steps, seed, state, recipe):
        enhanced = progress > GLOBAL_ALONE
        inputs, true = _batch(pairs, preset.batch, preset.side, rng)
        with compute.autocast(training=True):
            erased, made, opacity = _painted(generator, inputs, enhanced)
            true = true if enhanced else halved(true)
            on_made, on_true = judges(erased, made), judges(erased, true)
            losses = {
                "adversarial": _least_squares(on_made, 1),
                "matching": _matching(on_made, on_true),
                "perceptual": perception(made, true),
            }
        if preset.guided:
            differs = F.avg_pool2d((true - erased).abs().amax(1, keepdim=True), 5, 1, 2)
            losses["opacity"] = F.binary_cross_entropy(opacity, (6 * differs - 0.3).clamp(0, 1))
        goals = {
            own: torch.stack([WEIGHTS[name] * loss for name, loss in losses.items()]).sum(),
            theirs: (_least_squares(on_made, 0) + _least_squares(on_true, 1)) / 2,
        }
        for optimiser, goal in goals.items():  # one forward pass serves both, so both step after
            optimiser.zero_grad()
            goal.backward(inputs=optimiser.param_groups[0]["params"], retain_graph=optimiser is own)
        for optimiser in goals:
            optimiser.param_groups[0]["lr"] = rate_at(progress)
            optimiser.step()
        average.update_parameters(generator)

        if checkpoint_due:
            log.info(
                "%.0f%% %s", 100 * progress, " ".join(f"{k} {v:.3f}" for k, v in losses.items())
            )
            export(average.module, weights, preset=json.dumps(asdict(preset)))
            sheet = _sheet(average.module, pairs, preset.side, enhanced)
            save_sheet(sheet, out / f"samples-{round(100 * progress):03}.png", SHEET_PAIRS)
    return weights


def _pair(original: Pixels, erased: Pixels, preset: Preset) -> Pair:
    size = scaled_size(erased, preset.side / SMALLEST_CROP / min(erased.shape[:2]))
    size = min(size, size_of(erased))
    hint = hint_for(erased, insist=False) if preset.guided else None
    return Pair(resized(erased, size), resized(original, size), hint)


def _batch(
    pairs: list[Pair], count: int, side: int, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    samples = [_sample(pairs[i], side, rng) for i in rng.integers(len(pairs), size=count)]
    both = compute.as_tensor(np.stack(samples))
    return both[:, 3:], both[:, :3]


def _sample(pair: Pair, side: int, rng: np.random.Generator) -> Floats:
    """The original's colours, then the network's input: a random square, mirrored and retinted."""
    both = np.dstack([network_input(pair.original, None), network_input(pair.erased, pair.hint)])
    span = round(min(both.shape[:2]) * rng.uniform(SMALLEST_CROP, 1))
    top, left = rng.integers(np.subtract(both.shape[:2], span) + 1)
    square = both[top : top + span, left : left + span][:, :: rng.choice([1, -1])]
    sample = np.dstack(
        [resized(np.ascontiguousarray(x), (side, side)) for x in np.split(square, [3], 2)]
    )
    gain = np.tile(rng.uniform(0.85, 1.1) * rng.uniform(0.95, 1.05, 3), 2).astype(np.float32)
    sample[..., :6] = ((sample[..., :6] + 1) * gain - 1).clip(-1, 1)
    return sample


def _painted(
    generator: torch.nn.Module, inputs: Tensor, enhanced: bool
) -> tuple[Tensor, Tensor, Tensor]:
    colour, opacity = generator(inputs, enhanced=enhanced)
    erased = inputs[:, :3] if enhanced else halved(inputs[:, :3])
    return erased, torch.lerp(erased, colour, opacity), opacity


def _least_squares(judged: list[list[Tensor]], target: int) -> Tensor:
    return torch.stack([(scale[-1].float() - target).square().mean() for scale in judged]).sum()


def _matching(on_made: list[list[Tensor]], on_true: list[list[Tensor]]) -> Tensor:
    distances = [
        F.l1_loss(made, true.detach())
        for scales in zip(on_made, on_true, strict=True)
        for made, true in list(zip(*scales, strict=True))[:-1]
    ]
    return torch.stack(distances).sum() / len(on_made)


@torch.no_grad()
def _sheet(generator: torch.nn.Module, pairs: list[Pair], side: int, enhanced: bool) -> Tensor:
    """The same training pairs each time: erased, conjured and original."""
    inputs, true = _batch(pairs, SHEET_PAIRS, side, np.random.default_rng(0))
    with compute.autocast(training=True):
        erased, made, _ = _painted(generator, inputs, enhanced)
    return torch.cat([erased, made, true if enhanced else halved(true)]) / 2 + 0.5

"""Trains Spec, PatchForensics, Wang2020 or Grag2021 on crops of a labelled folder."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn import functional as F

from app.forensics.labelled import Example
from app.media.photos import Pixels
from workers import compute, hub
from workers.detect.examples import balancing_weights, views_of, with_short_side
from workers.detect.laundering import laundered, random_window, through_jpeg
from workers.detect.networks import Architecture, TraceNetwork
from workers.training import Optimiser, claim_folder, export, resumable_steps

log = logging.getLogger(__name__)

BATCH = 32
STORED_SIDE = 192
IMAGENET = {"resnet18": hub.RESNET18, "resnet34": hub.RESNET34, "resnet50": hub.RESNET50}


def train_traces(
    design: Architecture,
    folder: Path,
    examples: Sequence[Example],
    out: Path,
    steps: int,
    seed: int,
) -> Path:
    claim_folder(out, f"{design.kind}.safetensors")
    views = partial(_views, max(STORED_SIDE, design.crop))
    kept, pictures = zip(*views_of(folder, examples, views, seed), strict=True)
    return fit(design, kept, pictures, out, steps, seed)


def fit(
    design: Architecture,
    examples: Sequence[Example],
    views: Sequence[Pixels],
    out: Path,
    steps: int,
    seed: int,
) -> Path:
    torch.manual_seed(seed)
    network = TraceNetwork(design)
    start = load_file(IMAGENET[design.backbone].fetch())
    network.trunk.load_state_dict({name: start[name] for name in network.trunk.state_dict()})
    optimiser = Optimiser(compute.placed(network), rate=2e-3, weight_decay=0.05)
    chances, weights, losses = balancing_weights(examples), out / f"{design.kind}.safetensors", []

    state = {"network": network, "optimiser": optimiser}
    for progress, rng, checkpoint_due in resumable_steps(
        out, steps, seed, state, (design, examples)
    ):
        drawn = rng.choice(len(examples), BATCH, p=chances)
        crops = np.stack([_augmented(rng.choice(views[i]), design, rng) for i in drawn])
        inputs = network.prepared(compute.as_tensor(crops))
        with compute.autocast(training=True):
            evidence = network(inputs).flatten(1)
        if design.kind != "patchforensics":  # which alone judges each patch by itself
            evidence = evidence.mean(1, keepdim=True)
        truth = evidence.new_tensor([[examples[i].is_fake] for i in drawn])
        loss = F.binary_cross_entropy_with_logits(evidence, truth.expand_as(evidence))
        optimiser.step(loss, progress)
        losses.append(loss.item())
        if checkpoint_due:
            log.info("%.0f%% loss %.3f", 100 * progress, np.mean(losses))
            losses.clear()
            export(network, weights, design=json.dumps(asdict(design)))
    return weights


def _views(side: int, picture: Pixels, rng: np.random.Generator) -> Pixels:
    """One window of the picture's own pixels, and one as a social network would pass it on."""
    both = picture, laundered(picture, rng)
    large = (one if min(one.shape[:2]) >= side else with_short_side(one, side) for one in both)
    return np.stack([random_window(one, side, rng) for one in large])


def _augmented(view: Pixels, design: Architecture, rng: np.random.Generator) -> Pixels:
    """Most crops of both kinds are compressed, or the network would learn PNG against JPEG."""
    crop = np.ascontiguousarray(random_window(view, design.crop, rng)[:, :: rng.choice([1, -1])])
    robust = design.kind in ("wang2020", "grag2021")
    if design.kind == "grag2021":
        crop = np.rot90(crop, int(rng.integers(4)))
        noise = rng.standard_normal(crop.shape, np.float32) * rng.choice([0, 0, 0, 2, 5])
        toned = crop * np.float32(rng.uniform(0.75, 1.2)) + rng.uniform(-15, 15) + noise
        crop = np.ascontiguousarray(toned.clip(0, 255), np.uint8)
    if robust and rng.random() < 0.1:
        crop = np.asarray(cv2.GaussianBlur(crop, (0, 0), rng.uniform(0.01, 3)), np.uint8)
    if rng.random() < 0.7:
        crop = through_jpeg(
            crop, int(rng.integers(30 if robust and rng.random() < 0.2 else 70, 101))
        )
    return crop

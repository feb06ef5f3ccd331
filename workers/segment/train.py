"""Trains the mask head on COCO's instance masks, over features that are computed once."""

import logging
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from safetensors.torch import load_file, save
from torch import Tensor
from torch.nn import functional as F

from app.ground.writing import write_whole
from workers import compute
from workers.segment.backbones import Backbones
from workers.segment.coco import CocoSplit
from workers.segment.mask_head import SIZE, MaskHead, aligned, with_context
from workers.training import Optimiser, claim_folder, export, resumable_steps

log = logging.getLogger(__name__)

PHOTOS_A_STEP = 5
OBJECTS_A_PHOTO = 6
MIN_AREA = 20 * 20


def train_masks(coco: Path, out: Path, steps: int, seed: int, max_photos: int) -> Path:
    claim_folder(out, "masks.safetensors")
    files, counts = _cache_features(CocoSplit(coco, "train2017", MIN_AREA), out, max_photos)
    torch.manual_seed(seed)
    head = compute.placed(MaskHead())
    optimiser = Optimiser(head, rate=3e-3, weight_decay=0.2)
    state = {"head": head, "optimiser": optimiser}
    chances = np.sqrt(counts) / np.sqrt(counts).sum()
    weights, history = out / "masks.safetensors", []

    for progress, rng, checkpoint_due in resumable_steps(out, steps, seed, state, files):
        with compute.autocast(training=True):
            picked = rng.choice(len(files), PHOTOS_A_STEP, p=chances)
            samples = [_sample(head, files[index]) for index in picked]
            classes, truth, *crops = (torch.cat(parts) for parts in zip(*samples, strict=True))
            mirror = torch.rand(len(truth), 1, 1, 1, device=truth.device) < 0.5
            truth, *crops = (torch.where(mirror, x.flip(3), x) for x in (truth, *crops))
            fine, coarse = head(crops, classes)
        loss = _loss(fine, truth) + 0.5 * _loss(coarse, truth)
        optimiser.step(loss, progress)
        history.append(loss.item())
        if checkpoint_due:
            log.info("%.0f%% loss %.4f", 100 * progress, np.mean(history))
            history.clear()
            export(head, weights)
    return weights


def _cache_features(split: CocoSplit, out: Path, limit: int) -> tuple[list[Path], list[int]]:
    """About 25 MB a photo, on disk. Tensors are stored channels last, as they are used."""
    files = {key: out / "features" / f"{key}.safetensors" for key in list(split.objects)[:limit]}
    missing = [key for key, file in files.items() if not file.exists()]
    if missing:
        backbones = Backbones()
        for key in track(missing, "Computing features"):
            photo = split.read(key)
            pyramid = backbones.pyramid(backbones.detect(photo.view))
            tensors = {
                f"level{i}": x.permute(0, 2, 3, 1).contiguous() for i, x in enumerate(pyramid)
            }
            tensors |= {"boxes": photo.boxes, "classes": photo.classes, "masks": photo.masks}
            write_whole(files[key], save({name: x.contiguous() for name, x in tensors.items()}))
    return list(files.values()), [len(split.objects[key]) for key in files]


def _sample(head: MaskHead, file: Path) -> list[Tensor]:
    """Classes, true masks and crops for some of a photo's objects, from boxes that are
    a little off."""
    saved = load_file(file, str(compute.device()))
    pyramid = [saved[f"level{i}"].permute(0, 3, 1, 2) for i in range(4)]
    picked = torch.randperm(len(saved["boxes"]))[:OBJECTS_A_PHOTO]
    boxes, masks = saved["boxes"][picked], saved["masks"][picked]
    sizes = (boxes[:, 2:] - boxes[:, :2]).repeat(1, 2)
    boxes = boxes + sizes * torch.randn_like(boxes) * torch.rand_like(boxes[:, :1]) * 0.05
    to_photo = [masks.shape[2] / pyramid[0].shape[3], masks.shape[1] / pyramid[0].shape[2]]
    regions = with_context(boxes) * boxes.new_tensor(to_photo * 2)
    truth = [aligned(m[None, None], r[None], SIZE, 1) for m, r in zip(masks, regions, strict=True)]
    return [saved["classes"][picked], torch.cat(truth), *head.crop(pyramid, boxes)]


def _loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy, and one minus a soft IoU so that thin objects count as much as solid ones."""
    chance = logits.sigmoid()
    overlap = (chance * truth).sum((1, 2, 3))
    union = (chance + truth).sum((1, 2, 3)) - overlap
    return F.binary_cross_entropy_with_logits(logits, truth) + (1 - overlap / (union + 1)).mean()

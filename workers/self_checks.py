"""Quick trials on bundled photos. Each gives a model's error, of which zero is the best."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch

from app.media.bundled import PHOTOS
from app.media.photos import Mask, Pixels, decode
from workers import compute
from workers.arrays import resized
from workers.inpaint.windows import Inpainter, fill
from workers.pretrained import DINO_PATCH, dino_tokens
from workers.segment.instances import Instance, Segmenter, view_of

# Photo, centre and radii of each hole that an inpainter must fill.
KNOWN_HOLES = (
    ("coffee", (70, 180), (40, 55)),
    ("rocket", (420, 250), (35, 70)),
    ("photographer", (420, 400), (55, 65)),
    ("brick", (256, 256), (70, 90)),
)
# Photo, class, a point on the object and one beside it, as shares of the width and height.
KNOWN_OBJECTS = (
    ("photographer", "person", (0.2, 0.5), (0.9, 0.1)),
    ("coffee", "cup", (0.48, 0.45), (0.05, 0.1)),
    ("coffee", "spoon", (0.6, 0.71), (0.48, 0.3)),
    ("astronaut", "person", (0.35, 0.65), (0.9, 0.15)),
)
JUDGED_PATCHES = 24


def outlined(segmenter: Segmenter) -> Iterator[tuple[Pixels, Instance | None]]:
    """Each known object's photo, and its outline if that is right."""
    for photo, name, inside, outside in KNOWN_OBJECTS:
        view = view_of(decode(PHOTOS[photo].path).pixels)
        on, off = ((int(y * view.shape[0]), int(x * view.shape[1])) for x, y in (inside, outside))
        found = segmenter.find(view, {name: 0.7})
        yield view, next((one for one in found if one.mask[on] and not one.mask[off]), None)


def missed_people(segmenter: Segmenter) -> float:
    return next(outlined(segmenter))[1] is None


def known_holes() -> Iterator[tuple[Pixels, Mask]]:
    for name, centre, radii in KNOWN_HOLES:
        photo = decode(PHOTOS[name].path).pixels
        blank = np.zeros(photo.shape[:2], np.uint8)
        yield photo, cv2.ellipse(blank, centre, radii, 0, 0, 360, 1, -1) > 0


def perceptual_error(filled: Pixels, truth: Pixels, hole: Mask) -> float:
    """One minus the cosine of DINOv2's features in the hole. On pixel error, a blur would win."""
    side = JUDGED_PATCHES * DINO_PATCH
    both = compute.as_tensor(np.stack([resized(one, (side, side)) for one in (filled, truth)]))
    ours, true = dino_tokens(both, [12])[:, 1:, 0].float()
    weights = resized(hole.astype(np.float32), (JUDGED_PATCHES, JUDGED_PATCHES)).ravel()
    return float(np.average(1 - torch.cosine_similarity(ours, true).cpu().numpy(), weights=weights))


def perceived_fill_error(inpainter: Inpainter) -> float:
    errors = [perceptual_error(fill(inpainter, *known), *known) for known in known_holes()]
    return float(np.mean(errors))

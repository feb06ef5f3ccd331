"""Summons a spirit into a photo. The site, the command line and the benchmarks all call this."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from scipy.special import expit

from app.ground.errors import Unavailable
from app.media.photos import Photo, Pixels
from workers import compute
from workers.arrays import Floats, blurred, resized, scaled_size, size_of, window_around
from workers.catalogue import DETECTOR, models_for
from workers.choosing import load
from workers.conjure.network import Generator
from workers.conjure.presets import Preset
from workers.segment.instances import view_for

LONGEST_SHAPE = 3
# Fainter paint is dropped, so that the rest of the photo stays exactly as it was.
FAINTEST = 0.15
# Where a photo shows no erasure, room is made for a figure this tall, as a share of its height.
FIGURE_HEIGHT, FIGURE_SHAPE = 0.66, 0.36
SURELY_ERASED = 1
STRIP_ROWS = 256


@dataclass(frozen=True)
class Conjured:
    """`presence` is how much each place changed, from 0 to 1, at the network's size."""

    photo: Photo
    presence: Floats


def hint_for(picture: Pixels, *, insist: bool) -> Floats:
    """Where something seems to be missing, from 0 to 1, judged from the picture alone."""
    (found,) = load(models_for(DETECTOR)["localiser"]).model.examine([picture])
    assert found.places is not None
    if insist and found.score < SURELY_ERASED:
        return _room_for_a_figure(found.places)
    return np.asarray(expit(found.places), np.float32)


def _room_for_a_figure(suspicion: Floats) -> Floats:
    """An upright oval, wherever one would cover the most suspect places."""
    height = max(1, round(FIGURE_HEIGHT * len(suspicion)))
    width = min(max(1, round(FIGURE_SHAPE * height)), suspicion.shape[1])
    oval = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, height)).astype(np.float32)
    left, top = cv2.minMaxLoc(cv2.matchTemplate(suspicion, oval, cv2.TM_CCORR))[3]
    room = np.zeros_like(suspicion)
    room[top : top + height, left : left + width] = oval
    return blurred(room, 0.7)


def network_input(picture: Pixels, hint: Floats | None) -> Floats:
    colour: Floats = np.asarray(picture / np.float32(127.5) - 1, np.float32)
    return colour if hint is None else np.dstack([colour, 2 * resized(hint, size_of(picture)) - 1])


class Conjurer:
    def __init__(self, weights: Path) -> None:
        with safe_open(weights, "pt") as file:
            if "preset" not in (notes := file.metadata() or {}):
                raise Unavailable(f"{weights} is not from `deepangel train conjurer`.")
        self.preset = Preset(**json.loads(notes["preset"]))
        self.generator = compute.placed(Generator(self.preset)).eval()
        self.generator.load_state_dict(load_file(weights))

    @torch.no_grad()
    def summon(self, photo: Photo) -> Conjured:
        view, side = view_for(photo), self.preset.side
        scale = min(side / min(view.shape[:2]), LONGEST_SHAPE * side / max(view.shape[:2]))
        # Normalisation needs more than one place at the deepest level.
        multiple = 2 ** len(self.preset.widths)
        width, height = (max(2 * multiple, x) for x in scaled_size(view, scale, multiple))
        small = resized(photo.pixels, (width, height))
        with compute.within_memory():
            hint = hint_for(view, insist=True) if self.preset.guided else None
            inputs = network_input(small, hint)
            with compute.autocast():
                painted = torch.cat(self.generator(compute.as_tensor(inputs)), 1)
        layer = painted[0].permute(1, 2, 0).cpu().numpy()
        colour, opacity = (layer[..., :3] + 1) * 127.5, layer[..., 3]
        opacity = ((opacity - FAINTEST) / (1 - FAINTEST)).clip(0, 1)
        change = opacity if self.preset.guided else (np.abs(colour - small).mean(2) / 64).clip(0, 1)
        return Conjured(replace(photo, pixels=_laid_over(photo.pixels, colour, opacity)), change)


def _laid_over(photo: Pixels, colour: Floats, opacity: Floats) -> Pixels:
    """At the photo's full size, a strip at a time so that memory stays near the photo's own."""
    result = photo.copy()
    if not opacity.any():
        return result
    cover = resized((opacity * 255).round().astype(np.uint8), size_of(photo))
    paint = cv2.resize(
        colour.round().astype(np.uint8), size_of(photo), interpolation=cv2.INTER_CUBIC
    )
    rows, columns = window_around(cover > 0)
    for top in range(rows.start, rows.stop, STRIP_ROWS):
        strip = np.s_[top : top + STRIP_ROWS, columns]
        weight = cover[strip] / np.float32(255)
        result[strip] = cv2.blendLinear(paint[strip], photo[strip], weight, 1 - weight)
    return result

"""Picks the model for each job: the one that the operator names, or the best that works here."""

import hashlib
import logging
import pkgutil
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np

from app.ground.errors import Unavailable
from app.ground.settings import settings
from app.media.bundled import PHOTOS
from app.media.photos import decode
from workers import compute
from workers.catalogue import Model, Task, models_for
from workers.inpaint.windows import Inpainter, fill
from workers.segment.instances import Segmenter, view_of

log = logging.getLogger(__name__)

# Photo, centre and radii of each hole that an inpainter must fill in its self-check.
KNOWN_HOLES = (("rocket", (420, 250), (35, 70)), ("coffee", (70, 180), (40, 55)))
WORST_ACCEPTABLE_ERROR = 30.0


@dataclass(frozen=True)
class Chosen:
    """`label` is stored with every result: the model's name and the start of its checksum."""

    label: str
    model: Any


def choose(task: Literal["segmenter", "inpainter"]) -> Chosen:
    models = models_for(task)
    if named := getattr(settings(), task):
        if named.endswith(".safetensors"):
            model = replace(models["builtin"], name="custom", shipped=Path(named))
        elif (model := models.get(named)) is None:  # type: ignore[assignment]
            raise Unavailable(f"There is no {task} “{named}”. Choose from {', '.join(models)}.")
        return _announced(task, _checked(model, must_beat_builtin=False))

    *others, builtin = (m for m in models.values() if compute.device().type in m.default_on)
    for model in others:
        try:
            return _announced(task, _checked(model, must_beat_builtin=True))
        except Exception as error:  # whatever stops an optional model must not stop the product
            log.info("Not using %s: %s", model.title, str(error).partition("\n")[0])
    return _announced(task, _checked(builtin, must_beat_builtin=False))


def _announced(task: Task, chosen: Chosen) -> Chosen:
    log.info("The %s is %s, on the %s.", task, chosen.label, compute.device_name())
    return chosen


@cache
def load(model: Model) -> Chosen:
    if model.needs_package and not find_spec(model.needs_package):
        raise Unavailable(f"{model.needs_package} is not installed")
    weights = model.shipped or model.downloads[0].fetch()
    if not weights.is_file():
        raise Unavailable(f"There are no weights at {weights}.")
    with weights.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()[:8]
    return Chosen(f"{model.name}@{checksum}", pkgutil.resolve_name(model.loader)(weights))


def _checked(model: Model, *, must_beat_builtin: bool) -> Chosen:
    chosen = load(model)
    if model.task == "segmenter":
        if not finds_the_photographer(chosen.model):
            raise Unavailable(f"{model.title} failed its self-check: it did not outline a person")
        return chosen
    error, allowed = fill_error(chosen.model), WORST_ACCEPTABLE_ERROR
    if must_beat_builtin:
        allowed = fill_error(load(models_for("inpainter")["builtin"]).model)
    if not error <= allowed:
        raise Unavailable(f"{model.title} failed its self-check: error {error:.1f} > {allowed:.1f}")
    return chosen


def finds_the_photographer(segmenter: Segmenter) -> bool:
    view = view_of(decode(PHOTOS["photographer"].path).pixels)
    height, width = view.shape[:2]
    return any(
        one.mask[height // 2, width // 5] and not one.mask[height // 10, width * 9 // 10]
        for one in segmenter.find(view, {"person": 0.7})
    )


def fill_error(inpainter: Inpainter) -> float:
    """The mean difference from the truth, in 0–255, over holes cut in bundled photos."""
    errors = []
    for name, centre, radii in KNOWN_HOLES:
        photo = decode(PHOTOS[name].path).pixels
        hole = cv2.ellipse(np.zeros(photo.shape[:2], np.uint8), centre, radii, 0, 0, 360, 1, -1) > 0
        errors.append(cv2.absdiff(fill(inpainter, photo, hole), photo)[hole].mean())
    return float(np.mean(errors))

"""All the detectors that this machine has. The site, the commands and the benchmarks use this."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from app.forensics.labelled import number_from
from app.forensics.stats.calibration import Question, question_of
from app.forensics.stats.scored import Record
from app.ground.errors import Unavailable, UserError
from app.ground.settings import settings
from app.media.photos import MAX_PIXELS, Pixels, Source, decode, flattened, opened
from workers import compute
from workers.catalogue import DENOISER, DETECTOR, Model, models_for
from workers.choosing import choose, defaults_for, load, those_that_work
from workers.detect.denoiser import Denoiser
from workers.detect.evidence import Detector, Evidence
from workers.detect.laundering import laundered

Key = TypeVar("Key")
Findings = dict[str, Evidence]
BATCH, BATCH_PIXELS = 16, 8_000_000
WEIGHTS_SUFFIXES = (".safetensors", ".pth", ".pt")


def scores_of(findings: Findings) -> dict[str, float]:
    return {label: evidence.score for label, evidence in findings.items()}


def read_picture(source: Source) -> tuple[Pixels, str]:
    """At full size, as resizing wipes out traces; and the file's true format."""
    with opened(source) as image:
        file_format = image.format or ""
    return flattened(decode(source, MAX_PIXELS)), file_format


def in_batches(
    pictures: Iterable[tuple[Key, Pixels]],
) -> Iterator[tuple[list[Key], list[Pixels]]]:
    keys: list[Key] = []
    batch: list[Pixels] = []
    for key, picture in pictures:
        keys.append(key)
        batch.append(picture)
        if len(batch) == BATCH or sum(one[..., 0].size for one in batch) > BATCH_PIXELS:
            yield keys, batch
            keys, batch = [], []
    if batch:
        yield keys, batch


class Panel:
    """`only` names the detectors to run. By default all run that can be loaded."""

    def __init__(self, only: Collection[str] = ()) -> None:
        self.only = only

    @cached_property
    def detectors(self) -> dict[str, Detector]:
        own = _in_detector_folder()
        models = models_for(DETECTOR) | own
        if unknown := set(self.only) - set(models):
            raise UserError(
                f"There is no detector “{min(unknown)}”. Choose from {', '.join(models)}."
            )
        if self.only:
            return {one.label: one.model for one in (load(models[name]) for name in self.only)}
        defaults = defaults_for(DETECTOR) | own
        return {one.label: one.model for one in those_that_work(defaults.values())}

    @cached_property
    def denoiser(self) -> Denoiser:
        return choose(DENOISER).model

    def examine(
        self, pictures: Sequence[Pixels], question: Question | None = None
    ) -> list[Findings]:
        with compute.within_memory():
            found = {
                label: detector.examine(pictures)
                for label, detector in self.detectors.items()
                if question in (None, question_of(label))
            }
        if not found:
            raise UserError(f"None of these detectors tells whether a picture was {question}.")
        return [dict(zip(found, each, strict=True)) for each in zip(*found.values(), strict=True)]

    def records(
        self, files: Sequence[tuple[str, str]], pictures: Sequence[Pixels], question: Question
    ) -> list[Record]:
        """Each file is a name and a format. A name decides how its picture is laundered."""
        rngs = (np.random.default_rng(number_from(name)) for name, _ in files)
        washed = [laundered(*pair) for pair in zip(pictures, rngs, strict=True)]
        both = self.examine(pictures, question), self.examine(washed, question)
        return [
            Record(
                clean=scores_of(clean),
                laundered=scores_of(after),
                format=file_format,
                width=picture.shape[1],
                height=picture.shape[0],
            )
            for (_, file_format), picture, clean, after in zip(files, pictures, *both, strict=True)
        ]


def _in_detector_folder() -> dict[str, Model[Detector]]:
    """A file is one more detector, or replaces the built-in one whose name it has."""
    if (folder := settings().detector_dir) is None:
        return {}
    if not folder.is_dir():
        raise Unavailable(f"The detector folder {folder} does not exist.")
    kinds, models = [model for model in models_for(DETECTOR).values() if model.shipped], {}
    for path in sorted(folder.iterdir()):
        name = path.stem.lower()
        if path.suffix.lower() in WEIGHTS_SUFFIXES and name != "checkpoint" and name[0] != ".":
            kind = next((model for model in kinds if name.startswith(model.name)), None)
            if kind is None:
                starts = ", ".join(model.name for model in kinds)
                raise Unavailable(f"The name of {path} must start with one of {starts}.")
            models[name] = replace(kind, name=name, shipped=path)
    return models

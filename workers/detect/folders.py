"""Scores pictures on disk, reading the next ones while the detectors work."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from app.forensics import fingerprints
from app.forensics.labelled import examples_in
from app.forensics.stats.calibration import Question
from app.forensics.stats.scored import ScoredSet
from app.ground.errors import UserError
from app.media.listing import say_skipped
from app.media.photos import Pixels
from workers.arrays import Floats
from workers.detect.panel import Panel, in_batches, read_picture

Batch = tuple[list[tuple[Path, str]], list[Pixels]]


def batches_of(paths: Sequence[Path]) -> Iterator[Batch]:
    """Each picture with its path and format. One that cannot be read is named and left out."""

    def readable() -> Iterator[tuple[tuple[Path, str], Pixels]]:
        for path in paths:
            try:
                picture, file_format = read_picture(path)
            except UserError as error:
                say_skipped(path, error)
            else:
                yield (path, file_format), picture

    batches = in_batches(readable())
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


def score_labelled(
    panel: Panel, folder: Path, question: Question
) -> tuple[ScoredSet, dict[str, Floats]]:
    """The set's scores, and each source's fingerprint."""
    by_path = {folder / one.name: one for one in examples_in(folder)}
    examples, records = [], []
    spectra: dict[str, list[Floats]] = defaultdict(list)
    each = (pair for batch in batches_of(list(by_path)) for pair in zip(*batch, strict=True))
    shown = track(each, "Scoring", len(by_path), transient=True, console=Console(stderr=True))
    for files, pictures in in_batches(shown):
        found = [by_path[path] for path, _ in files]
        named = [(by_path[path].name, file_format) for path, file_format in files]
        examples += found
        records += panel.records(named, pictures, question)
        for example, picture in zip(found, pictures, strict=True):
            kept = spectra[fingerprints.name_for(example.is_fake, example.source)]
            if len(kept) < fingerprints.MOST_PICTURES:
                spectrum = panel.denoiser.spectrum(picture)
                kept += [] if spectrum is None else [spectrum]
    means = {name: np.stack(kept).mean(0, np.float32) for name, kept in spectra.items() if kept}
    return ScoredSet(question, examples, records), means

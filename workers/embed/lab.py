"""The whole investigation of two sets. The site and the command line both run this."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

from app.lab.plot import Plot, Point
from workers.embed import report
from workers.embed.collection import Collection, Result, Source, Steps, view_of, within
from workers.embed.encoders import Encoder
from workers.embed.explanation import described, explained
from workers.embed.inversion import inversions
from workers.embed.robustness import robustness
from workers.embed.separation import separate


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float


def investigate(
    pictures: Collection, sources: Sequence[Source], encoder: Encoder
) -> Iterator[Progress | Plot | report.Section]:
    """Yields often, and each part of the report as soon as it is known."""
    yield from _stage("Reading the pictures", 0, 0.02, pictures.read(sources))
    embedding = pictures.features(encoder.label, encoder.model.vectors)
    vectors = yield from _stage("Embedding", 0.02, 0.05, embedding)
    found = separate(vectors, pictures.second)
    yield report.plot_of(pictures, encoder, found)
    yield report.on_separation(pictures, found)

    changing = robustness(pictures, encoder, vectors, found)
    changes = yield from _stage("Changing the pictures", 0.05, 0.35, changing)
    yield report.on_robustness(pictures, found, *changes)

    features = yield from _stage("Describing the pictures", 0.35, 0.5, described(pictures))
    fitting = explained(features, pictures, found.coordinates, found.studied)
    fits = yield from _stage("Fitting the descriptors", 0.5, 0.7, fitting)
    yield report.on_explanation(pictures, found, fits, features["Scattering"])

    moving = inversions(pictures, encoder.model, found, features["Scattering"])
    moved = yield from _stage("Moving pictures along a component", 0.7, 1, moving)
    yield report.on_inversion(pictures, found, moved)


def place(plot: Plot, encoder: Encoder, name: str, content: bytes) -> Point:
    view = view_of(content)
    return plot.placed(name, encoder.model.vectors(view)[0].tolist(), report.thumbnail_of(view))


def _stage(
    name: str, start: float, end: float, steps: Steps[Result]
) -> Generator[Progress, None, Result]:
    scaled = within(start, end - start, steps)
    while True:
        try:
            fraction = next(scaled)
        except StopIteration as finished:
            return finished.value  # type: ignore[no-any-return]
        yield Progress(name, fraction)

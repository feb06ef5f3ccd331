"""A labelled set once the detectors have seen it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from app.forensics.labelled import Example
from app.forensics.stats.calibration import Question, Scores, question_of
from app.forensics.stats.metrics import Array
from app.ground.errors import Unreadable

CONDITIONS = ("clean", "laundered")


class Record(BaseModel):
    """All that a benchmark needs of one picture."""

    clean: dict[str, float]
    laundered: dict[str, float]
    format: str
    width: int
    height: int


@dataclass(frozen=True)
class ScoredSet:
    question: Question
    examples: Sequence[Example]
    records: Sequence[Record]

    def __post_init__(self) -> None:
        if len({one.is_fake for one in self.examples}) < 2:
            raise Unreadable("No real picture, or no fake one, could be read.")

    @property
    def fake(self) -> Array:
        return np.array([one.is_fake for one in self.examples], bool)

    @property
    def sources(self) -> Array:
        return np.array([one.source for one in self.examples])

    @property
    def groups(self) -> Array:
        return np.array([one.group for one in self.examples])

    @property
    def labels(self) -> list[str]:
        """The detectors for this question that scored every picture."""
        first = (label for label in self.records[0].clean if question_of(label) == self.question)
        return sorted(one for one in first if all(one in record.clean for record in self.records))

    def under(self, condition: str) -> list[Scores]:
        return [getattr(record, condition) for record in self.records]

"""Turns detectors' raw scores into probabilities and a verdict."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from math import tanh
from pathlib import Path
from statistics import fmean
from typing import Literal, get_args

from pydantic import BaseModel, TypeAdapter

from app.ground.spreadsheets import inert

Question = Literal["generated", "erased"]
QUESTIONS: tuple[Question, ...] = get_args(Question)
Verdict = Literal[
    "likely real", "unsure", "likely generated", "likely edited", "too small to judge"
]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
ALARMS: dict[Question, Verdict] = {"generated": "likely generated", "erased": "likely edited"}
Standing = Literal["in the verdict", "adds nothing", "near chance", "not calibrated"]
# Raw log-odds by detector. A label holds the weights' checksum, so retraining voids a calibration.
Scores = Mapping[str, float]

SHIPPED = Path(__file__).parent / "calibration.json"
LIKELY_REAL_BELOW = 0.4
# The paper's laundering takes no smaller square, and nothing smaller was calibrated on.
SMALLEST_JUDGED = 160


def name_of(label: str) -> str:
    return label.rpartition("@")[0]


def question_of(label: str) -> Question:
    return "erased" if label.startswith("localiser") else "generated"


def probability(log_odds: float) -> float:
    return (1 + tanh(log_odds / 2)) / 2


class Platt(BaseModel):
    slope: float = 1
    offset: float = 0

    def __call__(self, score: float) -> float:
        return self.slope * score + self.offset


class Measured(BaseModel):
    platt: Platt
    standing: Standing
    auc: float


class Rates(BaseModel):
    """Counted on pictures that the calibration never saw."""

    reals: int
    fakes: int
    false_alarms: int
    caught: int
    fakes_cleared: int
    auc: float


class Calibration(BaseModel):
    """Probabilities are for a picture that was as likely real as not before it was scored."""

    about: str
    detectors: dict[str, Measured]
    fused: Platt
    alarm_at: float
    rates: Rates | None
    # The marks of the scenes that shaped it, on which it must not be tested.
    fitted_on: list[int] = []

    @property
    def counted(self) -> list[str]:
        return [label for label, one in self.detectors.items() if one.standing == "in the verdict"]

    def average(self, scores: Scores) -> float | None:
        """None unless every detector that the calibration counts on has scored the picture."""
        if not self.counted or any(label not in scores for label in self.counted):
            return None
        return fmean(self.detectors[label].platt(scores[label]) for label in self.counted)

    def chance(self, scores: Scores) -> float | None:
        average = self.average(scores)
        return None if average is None else probability(self.fused(average))


Calibrations = dict[Question, Calibration]
AS_JSON = TypeAdapter(Calibrations)


@cache
def shipped_calibrations() -> Calibrations:
    return AS_JSON.validate_json(SHIPPED.read_bytes())


class Opinion(BaseModel):
    name: str
    question: Question
    probability: float
    standing: Standing
    auc: float | None


class Reading(BaseModel):
    """A chance is None where no calibrated detector answers that question."""

    generated: float | None
    erased: float | None
    verdict: Verdict
    opinions: list[Opinion]


TOO_SMALL = Reading(generated=None, erased=None, verdict="too small to judge", opinions=[])


def is_too_small(shape: Sequence[int]) -> bool:
    return min(shape[:2]) < SMALLEST_JUDGED


def read(scores: Scores, calibrations: Calibrations) -> Reading:
    chances = {question: calibrations[question].chance(scores) for question in QUESTIONS}
    alarms = [
        (chance, ALARMS[question])
        for question, chance in chances.items()
        if chance is not None and chance >= calibrations[question].alarm_at
    ]
    verdict: Verdict = "unsure"
    if alarms:
        verdict = max(alarms)[1]
    elif all(chance is not None and chance < LIKELY_REAL_BELOW for chance in chances.values()):
        verdict = "likely real"
    opinions = [_opinion(label, score, calibrations) for label, score in scores.items()]
    return Reading(
        generated=chances["generated"], erased=chances["erased"], verdict=verdict, opinions=opinions
    )


def _opinion(label: str, score: float, calibrations: Calibrations) -> Opinion:
    known = calibrations[question_of(label)].detectors.get(label)
    return Opinion(
        name=name_of(label),
        question=question_of(label),
        probability=probability(known.platt(score) if known else score),
        standing=known.standing if known else "not calibrated",
        auc=known.auc if known else None,
    )


def rates_in_words(question: Question, calibration: Calibration) -> str:
    alarm, kind = ALARMS[question], ALARMS[question].removeprefix("likely ")
    if not calibration.counted:
        return f"No detector is good enough to say whether a picture was {kind}."
    if (rates := calibration.rates) is None:
        return (
            f"How often “{alarm}” is wrong has not been measured: the calibration had too few "
            "examples to keep any aside."
        )
    return (
        f"About {rates.false_alarms / rates.reals:.0%} of real pictures are wrongly called "
        f"{alarm}. About {rates.caught / rates.fakes:.0%} of {kind} ones are caught, and "
        f"{rates.fakes_cleared / rates.fakes:.0%} raise no suspicion at all. "
        f"Measured on {rates.reals:,} real and {rates.fakes:,} {kind} pictures."
    )


def csv_columns(detectors: Iterable[str]) -> Sequence[str]:
    return list(dict.fromkeys(["file", "generated", "erased", "verdict", *detectors]))


def cells_of(name: str, reading: Reading) -> dict[str, str]:
    chances = {"generated": reading.generated, "erased": reading.erased}
    chances |= {opinion.name: opinion.probability for opinion in reading.opinions}
    cells = {key: "" if chance is None else f"{chance:.6f}" for key, chance in chances.items()}
    return {"file": inert(name), "verdict": reading.verdict} | cells

"""How a simulated person answers. Every effect is made up; docs/rehearsal.md lists them."""

import math
import random
from typing import Literal, NamedTuple

from app.studies.blocks import Page
from app.studies.blocks.questions import Question
from app.tables.experiment import Choice

# In standard deviations of the evidence. An answer is right when its evidence is above zero.
USUAL_EVIDENCE, PEOPLE_SPREAD, PICTURES_SPREAD, BIAS_SPREAD = 0.4, 0.3, 0.4, 0.2
PER_LOG_FEEDBACK, AFTER_TUTORIAL, CERTAIN = 0.2, 0.3, 2.2
CLICK_HITS, SKIPS_OPTIONAL = 0.6, 0.2

Slip = Literal["misreads", "is careless", "drops out", "is turned away"]
SLIPS: dict[int, Slip] = {2: "misreads", 5: "is careless", 8: "drops out", 11: "is turned away"}
SLIPS_AMONG = 12
OTHER_CHOICE: dict[str, Choice] = {"left": "right", "right": "left", "real": "fake", "fake": "real"}


class Judgement(NamedTuple):
    choice: Choice
    sureness: float
    response_ms: int


class Person:
    """The first `flawless` make no slip, so that each arm is played to its end."""

    def __init__(self, number: int, flawless: int) -> None:
        self.chance = chance = random.Random(number)
        self.slip = SLIPS.get((number - flawless) % SLIPS_AMONG) if number >= flawless else None
        self.skill, self.bias = chance.gauss(0, PEOPLE_SPREAD), chance.gauss(0, BIAS_SPREAD)
        self.pace, self.trust = chance.lognormvariate(0, 0.3), chance.uniform(0.3, 0.9)
        self.on_phone, self.extra_trials = chance.random() < 0.4, int(chance.expovariate(1 / 8))
        self.times_told, self.had_tutorial = 0, False

    def seconds(self, usual: float) -> float:
        return usual * self.pace * self.chance.lognormvariate(0, 0.3)

    def read(self, page: Page) -> float:
        """Gives the seconds that it took."""
        self.had_tutorial |= "tutorial" in page.name.casefold()
        return page.least_seconds + self.seconds(2 + len(page.text) / 50)

    def judge(self, kind: str, picture: int, right_answer: str) -> Judgement:
        evidence = self.chance.gauss(0, 1)
        if kind == "attention":
            evidence = -1 if self.slip == "is careless" else CERTAIN
        elif kind != "control":
            evidence += (
                random.Random(f"picture {picture}").gauss(USUAL_EVIDENCE, PICTURES_SPREAD)
                + self.skill
                + {"fake": self.bias, "real": -self.bias}.get(right_answer, 0)
                + PER_LOG_FEEDBACK * math.log1p(self.times_told)
                + AFTER_TUTORIAL * self.had_tutorial
            )
        wrong_answer, sureness = OTHER_CHOICE[right_answer], min(abs(evidence) / CERTAIN, 0.999)
        choice = OTHER_CHOICE[wrong_answer] if evidence > 0 else wrong_answer
        return Judgement(choice, sureness, round(1000 * self.seconds(5 - 2.5 * sureness)))

    def advised(self, own: Judgement, advice: Choice) -> Judgement:
        follows = self.chance.random() < self.trust * (1 - own.sureness)
        choice = advice if follows else own.choice
        return Judgement(choice, own.sureness, round(1000 * self.seconds(1.5)))

    def click(self, outline: list[list[list[float]]]) -> list[float]:
        """On the edge of this outline, or anywhere."""
        if outline and self.chance.random() < CLICK_HITS:
            return [min(max(share, 0), 1) for share in self.chance.choice(outline[0])]
        return [self.chance.random(), self.chance.random()]

    def answer(self, question: Question, is_first_try: bool) -> str:
        is_optional = not (question.required or question.has_right_answers)
        if is_optional and self.chance.random() < SKIPS_OPTIONAL:
            return ""
        errs = {
            "misreads": question.if_wrong == "repeat" and is_first_try,
            "is careless": question.if_wrong == "flag",
            "is turned away": question.if_wrong != "flag",
        }.get(self.slip or "", False)
        possible = _possible_answers(question)
        fitting = [one for one in possible if question.accepts(one) != errs]
        return str(self.chance.choice(fitting or possible))


def _possible_answers(question: Question) -> list[str | float]:
    if question.type == "choice":
        return [*question.options]
    if question.type == "text":
        return [*question.accept, "A simulated answer."]
    if question.type == "scale":
        return [*question.points]
    bounds = (question.low, question.high, question.accept_from, question.accept_to)
    ends = [one for one in bounds if one is not None] or [0]
    low = min(0, min(ends) - 1) if question.low is None else question.low
    high = max(ends) + 100 if question.high is None else question.high
    between = (round(low + (high - low) * step / 50) for step in range(51))
    return [one for one in (*ends, *between) if low <= one <= high]

"""How many participants a study needs, from the headline of simulated studies of that size."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from app.analytics.stats.answers import Answers
from app.analytics.stats.estimator import Estimate
from app.analytics.stats.headline import headline
from app.analytics.stats.scenario import Scenario
from app.analytics.stats.simulation import played, true_effect
from app.ground.errors import UserError

FEWEST_AN_ARM = 10
MOST_ANSWERS = 2_000_000
# Work is counted in answers, so that the advice does not depend on the computer's speed.
WORK_OF_A_RUN, WORK_OF_A_POSITION = 9_000, 100
WORK_OF_A_STEP, WORK_OF_THE_CHECK = 1_500_000, 32_000_000
# Half a point of power, since too few participants is the worse mistake.
MARGIN = 0.02
CURVE = (0.25, 0.5, 0.75, 1.5, 2)


@dataclass(frozen=True)
class Advice:
    """`curve` has the power at each number of participants that was simulated."""

    participants: int
    curve: dict[int, float]


class _Runs:
    """The leading test in simulated studies of one size. NaN where a study was too small for it."""

    def __init__(self, scenario: Scenario, size: int, work: int) -> None:
        sized = scenario.model_copy(update={"participants": size})
        cost = WORK_OF_A_RUN + (size + WORK_OF_A_POSITION) * scenario.typical_length
        rng = np.random.default_rng([scenario.seed, size, work])
        tests = [_leading_test(sized, rng) for _ in range(max(1, round(work / cost)))]
        found = [(t.coef, t.se, t.interval[1] - t.coef) if t else (np.nan,) * 3 for t in tests]
        self.estimates, self.errors, self.bars = np.array(found).T
        self.effect = true_effect(scenario)

    def counted(self) -> float:
        return _probit(np.mean(np.sign(self.effect) * self.estimates > self.bars))

    def reckoned(self) -> float:
        """From the tests' errors, which vary far less between runs than their verdicts do."""
        if not (tested := np.isfinite(self.bars)).any():
            return _probit(0)
        spread = math.sqrt(np.mean(self.errors[tested] ** 2))
        chances = special.ndtr((abs(self.effect) - self.bars[tested]) / spread)
        return _probit(chances.sum() / len(tested))


def advise(scenario: Scenario, power: float = 0.8) -> Advice:
    """For a two-sided test at 5%. Powers are handled as probits, nearly linear in √size."""
    if not 0.5 <= power <= 0.99:
        raise UserError("The power must be between 0.5 and 0.99.")
    if abs(scenario.effect) < 1e-4:
        raise UserError("No number of participants can detect an effect of zero.")
    fewest = FEWEST_AN_ARM * (1 + scenario.two_arms)
    most, goal = int(MOST_ANSWERS / scenario.typical_length), _probit(power) + MARGIN
    size = _search(scenario, goal, fewest, most)

    check = _Runs(scenario, size, WORK_OF_THE_CHECK)
    others = {min(max(round(size * share), fewest), most) for share in CURVE} - {size}
    curve = {other: _Runs(scenario, other, WORK_OF_A_STEP).reckoned() for other in others}
    curve[size] = check.reckoned()
    # Counted verdicts assume nothing, and have the last word where there are enough of them.
    shift = (check.counted() - curve[size]) * len(check.bars) / (len(check.bars) + 100)
    curve = {size: curve[size] + shift for size in sorted(curve)}
    return Advice(_size_for(goal, curve), {n: float(special.ndtr(z)) for n, z in curve.items()})


def _search(scenario: Scenario, goal: float, fewest: int, most: int) -> int:
    tried: dict[int, float] = {}
    size = fewest
    while True:
        tried[size] = reached = _Runs(scenario, size, WORK_OF_A_STEP).reckoned()
        if reached >= goal:
            break
        if size == most:
            raise UserError(
                f"Even {most:,} participants give only about {special.ndtr(reached):.0%} power. "
                "Use more pictures or more trials, or plan for a larger effect."
            )
        growth = ((goal + 1.96) / max(reached + 1.96, 0.1)) ** 2
        size = min(most, math.ceil(size * np.clip(1.2 * growth, 2, 30)))
    size = _size_for(goal, tried)
    tried[size] = _Runs(scenario, size, WORK_OF_A_STEP).reckoned()
    return _size_for(goal, tried)


def _size_for(goal: float, probits: dict[int, float]) -> int:
    sizes = sorted(probits)
    rising = np.maximum.accumulate([probits[size] for size in sizes])
    return math.ceil(np.interp(goal, rising, np.sqrt(sizes)) ** 2 - 1e-9)


def _probit(chance: float) -> float:
    return float(special.ndtri(np.clip(chance, 1e-4, 1 - 1e-9)))


def _leading_test(scenario: Scenario, rng: np.random.Generator) -> Estimate | None:
    found = headline(Answers.of(played(scenario, rng)))
    lead = next(iter((found.contrasts if scenario.two_arms else found.arms).values()), None)
    return lead if isinstance(lead, Estimate) else None

"""The learning rate: the slope of accuracy on log position, for the same participant."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from app.analytics.stats.answers import Answers
from app.analytics.stats.effects import NOTHING_LEFT, Column, Effects, Floats, Groups
from app.analytics.stats.estimator import FIXED_ORDER, NO_ANSWERS, TOO_SHORT, order_is_fixed
from app.analytics.stats.two_way import VARY_TOO_LITTLE, Measured, NoEstimate, density, measured

# With fewer answers a picture, its effect uses up more than it explains.
ANSWERS_A_PICTURE = 10
# Added to the answers at each position, so that one leaver among three is no stampede.
STEADYING = 10


def slope(rows: Answers, outcome: Column) -> Measured:
    """Equation 1."""
    effects, x = _log_position_within(rows)
    y = effects.within(outcome.astype(float))
    coef = float(x @ y / (x @ x))
    people, pictures = (*map(len, effects.sets), 0)[:2]
    return measured(coef, rows, x, y - coef * x, (people, pictures))


def learning_rate(rows: Answers) -> Measured:
    """Equation 1, freed of quitting.

    Those who leave after a miss end on a miss, so a last answer that ends play early is left out.
    Every answer that someone went on from is then tilted towards hits alike, which leaves no false
    slope but flattens a true one. That tilt is measured and taken out.
    """
    stopped, hit, at = _stopped(rows), rows["correct"] == 1, rows["position"]
    ratio = _going_on(at, hit, stopped)
    rows, hit = rows.where(~stopped), hit[~stopped]
    tilted = hit.sum() / max(len(hit), 1)
    spread = tilted * ratio + 1 - tilted
    level, stretch = tilted * ratio / spread, ratio / spread**2
    return slope(rows, level[rows["position"]] + (hit - tilted) * stretch[rows["position"]])


def _going_on(at: Column, hit: Column, stopped: Column) -> Floats:
    """By position, the chance of going on after a miss over that after a hit.

    People quit more at some positions than at others, and a miss multiplies that by one factor.
    """
    answers = np.bincount(at)
    hazard = np.bincount(at, stopped) / (answers + STEADYING)
    misses = np.bincount(at, ~hit)
    after_miss, after_hit = (
        1 - hazard * (np.count_nonzero(stopped & side) + 1) / (hazard @ counts + 1)
        for side, counts in ((~hit, misses), (hit, answers - misses))
    )
    return np.asarray(np.maximum(after_miss, 0.2) / np.maximum(after_hit, 0.2))


@dataclass(frozen=True)
class Trend:
    """Slopes on log position in a yes/no task."""

    sensitivity: Measured
    criterion: Measured
    # What the change in d′ alone does to accuracy, with half of the pictures fake.
    accuracy: Measured


def trend(rows: Answers) -> Trend:
    rows = rows.where(~_stopped(rows))
    (hits, at_hits), (alarms, at_alarms) = (
        _probit_slope(rows.where(rows["is_fake"] == fake)) for fake in (1, 0)
    )
    sensitivity = hits - alarms
    return Trend(sensitivity, (hits + alarms) * -0.5, sensitivity * ((at_hits + at_alarms) / 4))


def _stopped(rows: Answers) -> Column:
    """The answers that ended play early."""
    total = rows["participant_trials"]
    return np.asarray((rows["position"] == total) & (total < total.max(initial=0)))


def _log_position_within(rows: Answers) -> tuple[Effects, Floats]:
    if not len(rows):
        raise NoEstimate(NO_ANSWERS)
    people, pictures = Groups(rows["participant"]), Groups(rows["picture"])
    log = np.log(rows["position"], dtype=float)
    well_seen = len(rows) >= ANSWERS_A_PICTURE * len(pictures)
    effects = Effects([people, pictures] if well_seen or _unshuffled(pictures, log) else [people])
    x = effects.within(log)
    if x @ x <= NOTHING_LEFT * len(x) or len(x) <= sum(map(len, effects.sets)):
        raise NoEstimate(FIXED_ORDER if order_is_fixed(pictures, rows["position"]) else TOO_SHORT)
    return effects, x


def _unshuffled(pictures: Groups, log: Floats) -> bool:
    """Do some pictures come earlier than others, beyond chance? The answers play no part."""
    centred, count = log - log.mean(), len(pictures)
    if len(log) - count < 10 or count < 2 or not centred.any():
        return False
    between = (pictures.sums(centred) ** 2 / pictures.sizes).sum() / (centred @ centred)
    return bool(special.betaincc((count - 1) / 2, (len(log) - count) / 2, min(between, 1)) < 0.001)


def _probit_slope(rows: Answers) -> tuple[Measured, float]:
    """Of saying “fake”, by Fisher's scoring; and the normal density at the mean."""
    x, said = _log_position_within(rows)[1], rows["said_fake"].astype(float)
    if not 0 < said.mean() < 1:
        raise NoEstimate(VARY_TOO_LITTLE)
    # What the fixed effects took from log position stays in the model, as Mundlak has it.
    between = np.log(rows["position"], dtype=float) - x
    terms = np.array([np.ones(len(x)), between - between.mean(), x])
    coefs = np.array([special.ndtri(said.mean()), 0, 0])
    for _ in range(50):
        z = np.clip(coefs @ terms, -6, 6)
        chance = special.ndtr(z)
        spread = np.sqrt(chance * (1 - chance))
        weighted, residuals = terms * (density(z) / spread), (said - chance) / spread
        bread = np.linalg.pinv(weighted @ weighted.T, rtol=1e-12, hermitian=True)
        coefs += (step := bread @ (weighted @ residuals))
        if abs(step).max() < 1e-7 and abs(coefs[2]) < 10:
            term = bread[2] @ weighted / bread[2, 2]
            return measured(coefs[2], rows, term, residuals), float(density(coefs[0]))
    raise NoEstimate(VARY_TOO_LITTLE)

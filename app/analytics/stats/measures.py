"""What is measured in some answers. Each takes one arm's, or any other group's."""

from collections.abc import Callable

import numpy as np

from app.analytics.stats.answers import Answers
from app.analytics.stats.effects import Column
from app.analytics.stats.two_way import Measured, mean, z_score

Measure = Callable[[Answers], Measured]


def accuracy(rows: Answers) -> Measured:
    return mean(rows, rows["correct"])


def hits(rows: Answers) -> Measured:
    return mean(*_said_of(rows, 1))


def false_alarms(rows: Answers) -> Measured:
    return mean(*_said_of(rows, 0))


def balanced_accuracy(rows: Answers) -> Measured:
    gap = hits(rows) - false_alarms(rows)
    return gap.becoming((1 + gap.value) / 2, 1 / 2)


def sensitivity(rows: Answers) -> Measured:
    """d′ of the pooled rates. A mean of each person's, on few trials, moves with their bias."""
    return z_score(*_said_of(rows, 1)) - z_score(*_said_of(rows, 0))


def criterion(rows: Answers) -> Measured:
    return (z_score(*_said_of(rows, 1)) + z_score(*_said_of(rows, 0))) * -0.5


def change_in(measure: Measure) -> Measure:
    """From pre-test to post-test, among those with answers in both."""

    def change(rows: Answers) -> Measured:
        who, pre, post = rows["participant"], rows["phase=pre"], rows["phase=post"]
        took_pre, took_post = (np.bincount(who, phase, rows.people) > 0 for phase in (pre, post))
        both = (took_pre & took_post)[who]
        return measure(rows.where(post & both)) - measure(rows.where(pre & both))

    return change


def gain_from_advice(rows: Answers) -> Measured:
    return mean(rows, rows["correct"] - rows["first_correct"])


def clicks_above_chance(rows: Answers) -> Measured:
    return mean(rows, rows["click_hit"] - rows["click_chance"])


def area_under_roc(rows: Answers, scores: Column, positive: Column) -> Measured:
    """The chance that a positive outscores a negative, with DeLong's placements for its error."""
    levels, level = np.unique(scores, return_inverse=True)

    def placed(among: Column) -> Measured:
        counts = np.bincount(level[~among], minlength=len(levels))
        below = (counts.cumsum() - counts / 2) / max(counts.sum(), 1)
        return mean(rows.where(among), below[level[among]])

    area = placed(positive)
    return (area - placed(~positive)).becoming(area.value)


def _said_of(rows: Answers, fake: int) -> tuple[Answers, Column]:
    chosen = rows.where(rows["is_fake"] == fake)
    return chosen, chosen["said_fake"]

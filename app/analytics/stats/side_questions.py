"""What some designs ask that their headline does not answer."""

from typing import NamedTuple

import pandas as pd

from app.analytics.stats import measures
from app.analytics.stats.answers import Answers
from app.analytics.stats.headline import QUESTIONS, Comparison, compared


class Transfer(NamedTuple):
    sources: list[str]
    comparison: Comparison


def plain_accuracy(tested: Answers, found: Comparison) -> Comparison | None:
    """For pairs with no feedback to learn from, and for an arm without the advice or the clicks."""
    if found.measure == "learning_rate":
        is_asked = bool(tested["feedback=none"].all())
    else:
        measured = QUESTIONS[found.measure].rows(tested)
        is_asked = not all(len(rows) for _, rows in measured.by_arm())
    after = tested.where(~tested["phase=pre"])
    return compared("accuracy", after, measures.accuracy) if is_asked and len(after) else None


def transfer(trials: pd.DataFrame, answers: Answers, found: Comparison) -> Transfer | None:
    """The change again, with only those fakes of the post-test whose source came nowhere else.

    One arm's change would mostly say how hard that source is, so it takes two arms.
    """
    if not (found.measure.startswith("change") and found.contrasts and "source" in trials):
        return None
    source, is_post = trials["source"], answers["phase=post"]
    is_late_fake = is_post & (answers["is_fake"] != 0)
    new = set(source[is_late_fake].dropna().unique()) - set(source[~is_post].dropna().unique())
    if not new:
        return None
    kept = answers.where(~is_late_fake | source.isin(new).to_numpy()).tested()
    question = QUESTIONS[found.measure]
    return Transfer(
        sorted(map(str, new)), compared(found.measure, question.rows(kept), question.measure)
    )

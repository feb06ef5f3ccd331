"""Who was counted: what the site knows of a study, the exclusions, and the flow between them."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field

import numpy as np
import pandas as pd

from app.analytics.flags import FLAG_TITLES
from app.analytics.stats.answers import Answers, in_order
from app.analytics.stats.effects import Column
from app.ground.errors import UserError

EXCLUDED_BY_DEFAULT = ("failed_attention",)


@dataclass(frozen=True)
class ArmFlow:
    """The last four divide those who consented."""

    consented: int
    screened_out: int
    withdrew: int
    did_not_finish: int
    completed: int


@dataclass(frozen=True)
class StudyFacts:
    """What a file of trials cannot tell. `design` is in sentences; `flow` is by the arm's name."""

    flow: dict[str, ArmFlow] = field(default_factory=dict)
    design: list[str] = field(default_factory=list)
    version: str = ""
    failed_pool_check: str | None = None


def kept(trials: pd.DataFrame, exclude: Collection[str]) -> Column:
    if strange := set(exclude) - set(FLAG_TITLES):
        raise UserError(f"“{min(strange)}” is no flag. The flags are {', '.join(FLAG_TITLES)}.")
    return np.asarray(~trials[trials.columns.intersection(list(exclude))].any(axis=1), bool)


def flow(everyone: Answers, is_kept: Column, study: StudyFacts) -> pd.DataFrame:
    """One row an arm. Those who did not finish are analysed as far as they got."""

    def people(rows: Answers, chosen: Column) -> int:
        return int(np.count_nonzero(np.bincount(rows["participant"][chosen])))

    nobody = dict.fromkeys(("answered", "excluded", "analysed", "answers_excluded"), 0)
    counts = {arm: asdict(known) | nobody for arm, known in study.flow.items()}
    has_plan = everyone.has("planned_trials")
    finished = everyone["participant_trials"] >= everyone["planned_trials"]
    for code, arm in enumerate(everyone.arms):
        in_arm, row = everyone["arm"] == code, counts.setdefault(arm, {})
        answered, analysed = people(everyone, in_arm), people(everyone, in_arm & is_kept)
        if not study.flow and has_plan.all():
            completed = people(everyone, in_arm & finished)
            row |= {"did_not_finish": answered - completed, "completed": completed}
        row |= {"answered": answered, "excluded": answered - analysed, "analysed": analysed}
        row["answers_excluded"] = int(np.count_nonzero(in_arm & ~is_kept))
    rows = [{"arm": arm} | counts[arm] for arm in in_order(list(counts))]
    return pd.DataFrame(rows).fillna(0).convert_dtypes()

"""The data frame that the analysis reads: one row an answer, checked and with lean types."""

from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from app.analytics.codebook import TAG_PREFIX
from app.ground.errors import Unreadable

REQUIRED = ("participant", "picture", "position", "correct")
# The paper's tables ask for these, so `prepared` adds those that are absent, empty.
PAPER_LABELS = ("study", "kind", "arm", "device", "target_side", "object_class", "inpainter")
PAPER_NUMBERS = (
    "participant_trials",
    "planned_trials",
    "elapsed_seconds",
    "rating",
    "objects_removed",
    "mask_share",
    "delentropy",
)
# These are carried only when present: labels and tags as categories, flags as booleans, and the
# rest as float32, with NaN on the trials that did not ask.
TASK_LABELS = ("block", "phase", "task", "feedback", "source", "answered_on")
TASK_NUMBERS = (
    "block_position",
    "confidence",
    "confidence_levels",
    "response_ms",
    "shown_ms",
    "click_chance",
)
TASK_TRUTHS = ("is_fake", "said_fake", "click_hit", "advice_correct", "first_correct")
FLAGS = (
    "target_repeated",
    "too_fast",
    "same_side",
    "failed_attention",
    "shared_address",
    "after_results",
)

NUMBERS = (*PAPER_NUMBERS, *TASK_NUMBERS)
TRUTHS = ("correct", *TASK_TRUTHS, *FLAGS)
COLUMNS = (*REQUIRED, *PAPER_LABELS, *TASK_LABELS, *NUMBERS, *TASK_TRUTHS, *FLAGS)
KNOWN_LABELS = {
    "kind": {"erasure", "generated", "real", "control", "attention", "unrated"},
    "device": {"phone", "tablet", "desktop"},
    "target_side": {"left", "right"},
    "phase": {"pre", "post", "practice"},
    "task": {"pair", "single"},
    "feedback": {"none", "plain", "rich"},
}
SYNONYMS = {
    "device": dict.fromkeys(
        ("mobile", "mobile phone", "smartphone", "cell phone", "iphone", "android"), "phone"
    )
    | dict.fromkeys(("computer", "laptop", "notebook", "pc", "mac"), "desktop")
    | {"ipad": "tablet"},
    "target_side": {"l": "left", "r": "right"},
    "phase": {"pretest": "pre", "pre-test": "pre", "posttest": "post", "post-test": "post"},
    "feedback": {"reveal": "plain"},
}


@dataclass(frozen=True)
class About:
    """Where trials came from and what was left out of them. It travels with their data frame."""

    title: str = "Results"
    notes: list[str] = field(default_factory=list)
    exclusions: list[str] = field(default_factory=list)
    is_release: bool = False
    site_usage: dict[str, list[tuple[str, int, int]]] = field(default_factory=dict)
    site_counts: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, trials: pd.DataFrame) -> Self:
        return cls(**{f.name: trials.attrs[f.name] for f in fields(cls) if f.name in trials.attrs})

    def onto(self, trials: pd.DataFrame) -> pd.DataFrame:
        trials.attrs = asdict(self)  # plain values, because `to_parquet` writes them as JSON
        return trials

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=[*self.notes, *notes])

    def leaving_out(self, rows: int) -> Self:
        note = f"Rows left out for having no answer or no picture: {rows:,}."
        return self.noting(note) if rows else self


def is_read(column: str) -> bool:
    return column in COLUMNS or column.startswith(TAG_PREFIX)


def prepared(rows: pd.DataFrame) -> pd.DataFrame:
    """Only the four required columns are needed; the others unlock more of the analysis."""
    rows = answered(rows)
    for name in rows.columns.intersection([*REQUIRED, "participant_trials"]):
        if rows[name].isna().any():
            raise Unreadable(f"“{name}” is empty in {rows[name].isna().sum():,} rows.")
    if (~rows["position"].between(1, np.iinfo(np.int32).max) | (rows["position"] % 1 != 0)).any():
        raise Unreadable("“position” must be a whole number, from 1.")

    rows = rows.reset_index(drop=True)
    trials = pd.DataFrame(
        {
            "participant": pd.factorize(rows["participant"])[0].astype(np.int32),
            "picture": rows["picture"]
            if rows["picture"].dtype.kind in "iu"
            else rows["picture"].astype("category"),
            "position": rows["position"].astype(np.int32),
        }
    )
    if trials.duplicated(["participant", "position"]).any():
        raise Unreadable(
            "A participant has two answers at one position. Are some rows there twice?"
        )
    for name in map(str, rows.columns):
        if is_read(name) and name not in trials:
            trials[name] = _lean(name, rows[name])
    _complete(trials)

    about = About.of(rows)
    if (trials["study"] == "simulated").any():
        about = replace(about, title="Simulated data")
    return about.onto(trials)


def answered(rows: pd.DataFrame) -> pd.DataFrame:
    """The answers that count. A note says how many rows had no answer or no picture."""
    if "correct" not in rows and {"is_fake", "said_fake"} <= set(rows):
        rows = rows.assign(
            correct=1 - (rows["is_fake"].astype(float) - rows["said_fake"].astype(float)).abs()
        )
    if absent := [name for name in REQUIRED if name not in rows]:
        raise Unreadable(f"The trials need a column “{absent[0]}”.")
    counted = is_counted(rows)
    kept = counted & rows["correct"].notna() & rows["picture"].notna()
    if kept.all():
        return rows
    return About.of(rows).leaving_out(int(counted.sum() - kept.sum())).onto(rows[kept])


def is_counted(rows: pd.DataFrame) -> "pd.Series[bool]":
    """Attention checks are not, and nor is practice that has no position."""
    counted = pd.Series(True, rows.index)
    if "kind" in rows:
        counted &= ~rows["kind"].isin(["attention"])
    if "phase" in rows:
        counted &= ~rows["phase"].isin(["practice"]) | rows["position"].notna()
    return counted


def recoded(column: "pd.Series[Any]", change: Any) -> "pd.Series[Any]":
    """Change each distinct label once, merging those that become equal and dropping the unused."""
    column = column.astype("category")
    old = column.cat.codes.to_numpy()
    new = np.full(len(column.cat.categories) + 1, -1, np.int32)  # the last is for the gaps
    new[old] = 0
    used = np.flatnonzero(new[:-1] == 0)
    new[used], labels = pd.factorize(change(column.cat.categories[used].astype(str)), sort=True)
    new[-1] = -1
    return pd.Series(pd.Categorical.from_codes(new[old], labels), column.index)


def as_labels(column: "pd.Series[Any]") -> "pd.Series[Any]":
    return recoded(column, lambda labels: labels)


def in_our_words(name: str, column: "pd.Series[Any]") -> "pd.Series[Any]":
    synonyms = SYNONYMS.get(name, {})
    return recoded(column, lambda labels: labels.str.lower().map(lambda s: synonyms.get(s, s)))


def _lean(name: str, column: "pd.Series[Any]") -> "pd.Series[Any]":
    if name in TRUTHS:
        if not (column.isin([0, 1]) | column.isna()).all():
            raise Unreadable(f"“{name}” must be 0 or 1.")
        if name in FLAGS:
            return column.isin([1])
        return column.astype(np.int8 if name == "correct" else np.float32)
    if name in NUMBERS:
        column = column.astype(float if name in PAPER_NUMBERS else np.float32)
        if np.isinf(column).any():
            raise Unreadable(f"“{name}” has an infinite value. Leave unknown values empty.")
        return column
    if known := KNOWN_LABELS.get(name):
        column = in_our_words(name, column)
        if strange := set(column.dropna().unique()) - known:
            raise Unreadable(
                f"“{name}” must be one of {', '.join(sorted(known))}, not “{strange.pop()}”."
            )
        return column
    return as_labels(column)


def _complete(trials: pd.DataFrame) -> None:
    """Add what follows from the other columns."""

    def labels(codes: Any, *names: str) -> pd.Categorical:
        codes = np.broadcast_to(codes, len(trials)).astype(np.int8)
        return pd.Categorical.from_codes(codes, pd.Index(names, dtype=str))

    if "task" not in trials and "said_fake" in trials:
        trials["task"] = labels(trials["said_fake"].notna(), "pair", "single")
    if "kind" not in trials:
        trials["kind"] = labels(trials.get("is_fake", 1) == 0, "erasure", "real")
    if "participant_trials" not in trials:
        trials["participant_trials"] = trials.groupby("participant")["position"].transform("max")
    trials["participant_trials"] = trials["participant_trials"].astype(np.int32)
    if "target_repeated" not in trials:
        in_order = trials[["participant", "picture", "position"]].sort_values(
            "position", kind="stable"
        )
        trials["target_repeated"] = in_order.duplicated(["participant", "picture"])
    for name in (*PAPER_LABELS, *PAPER_NUMBERS):
        if name not in trials:
            trials[name] = labels(-1) if name in PAPER_LABELS else np.nan
    if "confidence" in trials:
        confidence, top = trials["confidence"], trials.get("confidence_levels", np.inf)
        if ((confidence < 1) | (confidence > top)).any():
            raise Unreadable("“confidence” must run from 1 to “confidence_levels”.")

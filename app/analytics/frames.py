"""The data frame that the analysis reads: one row an answer, checked and with lean types."""

import numpy as np
import pandas as pd

from app.ground.errors import Unreadable

REQUIRED = ("participant", "picture", "position", "correct")
LABELS = ("study", "kind", "arm", "device", "target_side", "object_class", "inpainter")
NUMBERS = (
    "participant_trials",
    "planned_trials",
    "elapsed_seconds",
    "rating",
    "objects_removed",
    "mask_share",
    "delentropy",
)
KNOWN_LABELS = {
    "kind": {"erasure", "control", "unrated"},
    "arm": {"none", "reveal", "rich"},
    "device": {"phone", "tablet", "desktop"},
    "target_side": {"left", "right"},
}
COLUMNS = (*REQUIRED, *LABELS, *NUMBERS, "target_repeated")


def prepared(rows: pd.DataFrame) -> pd.DataFrame:
    """Only the four required columns are needed; the others unlock more of the analysis.

    `attrs` travels to the results: `title`, `notes` for the reader, and `exclusions` made before.
    """
    if absent := [name for name in REQUIRED if name not in rows]:
        raise Unreadable(f"The trials need a column “{absent[0]}”.")
    if "kind" in rows and (checks := rows["kind"] == "attention").any():
        rows = rows[~checks]
    for name in rows.columns.intersection([*REQUIRED, "participant_trials", "target_repeated"]):
        if rows[name].isna().any():
            raise Unreadable(f"“{name}” is empty in {rows[name].isna().sum():,} rows.")
    if not rows["correct"].isin([0, 1]).all():
        raise Unreadable("“correct” must be 0 or 1.")
    if ((rows["position"] < 1) | (rows["position"] % 1 != 0)).any():
        raise Unreadable("“position” must be a whole number, from 1.")

    rows = rows.reset_index(drop=True)
    trials = pd.DataFrame(
        {
            "participant": pd.factorize(rows["participant"])[0].astype(np.int32),
            "picture": rows["picture"]
            if rows["picture"].dtype.kind in "iu"
            else rows["picture"].astype("category"),
            "position": rows["position"].astype(np.int32),
            "correct": rows["correct"].astype(np.int8),
        }
    )
    if trials.duplicated(["participant", "position"]).any():
        raise Unreadable(
            "A participant has two answers at one position. Are some rows there twice?"
        )
    for name in LABELS:
        blank = pd.Categorical.from_codes(np.full(len(rows), -1), pd.Index([], dtype=str))
        trials[name] = rows[name].astype("category") if name in rows else blank
    for name, known in KNOWN_LABELS.items():
        if strange := set(trials[name].dropna().unique()) - known:
            raise Unreadable(
                f"“{name}” must be one of {', '.join(sorted(known))}, not “{strange.pop()}”."
            )
    if "kind" not in rows:
        trials["kind"] = pd.Categorical.from_codes(np.zeros(len(rows), int), pd.Index(["erasure"]))
    for name in NUMBERS:
        trials[name] = rows[name].astype(float) if name in rows else np.nan
        if np.isinf(trials[name]).any():
            raise Unreadable(f"“{name}” has an infinite value. Leave unknown values empty.")
    if "participant_trials" not in rows:
        trials["participant_trials"] = trials.groupby("participant")["position"].transform("max")
    trials["participant_trials"] = trials["participant_trials"].astype(np.int32)
    if "target_repeated" in rows:
        trials["target_repeated"] = rows["target_repeated"].astype(bool)
    else:
        in_order = trials[["participant", "picture", "position"]].sort_values(
            "position", kind="stable"
        )
        trials["target_repeated"] = in_order.duplicated(["participant", "picture"])

    trials.attrs = {
        "title": "Results",
        "notes": [],
        "exclusions": [],
        "is_release": False,
    } | rows.attrs
    if (trials["study"] == "simulated").any():
        trials.attrs["title"] = "Simulated data"
    return trials

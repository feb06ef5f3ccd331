"""The ten moderators of Table 3, as the paper's analysis script defines them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class Moderator:
    title: str
    groups: tuple[str, str]
    of_picture: bool = False
    from_outcome: bool = False
    from_position: int = 1


MODERATORS = {
    "high_quality": Moderator("High quality", ("Rated 1–3", "Rated 4–5"), of_picture=True),
    "low_accuracy": Moderator(
        "Low accuracy", ("Hardest quarter", "Easiest quarter"), of_picture=True, from_outcome=True
    ),
    "small_mask": Moderator("Small mask", ("Smallest quarter", "Largest quarter"), of_picture=True),
    "low_entropy": Moderator("Low entropy", ("Lowest quarter", "Highest quarter"), of_picture=True),
    "one_object": Moderator("One object", ("One removed", "Any other number"), of_picture=True),
    "first_correct": Moderator(
        "First correct", ("Right at once", "Wrong, then right"), from_outcome=True, from_position=2
    ),
    "has_person": Moderator("Has person", ("Person removed", "Something else"), of_picture=True),
    "fast_completion": Moderator("Fast completion", ("Fastest quarter", "Slowest quarter")),
    "mobile": Moderator("Mobile", ("Phone", "Other device")),
    "right_placement": Moderator("Right placement", ("On the right", "On the left")),
}

Codes = NDArray[np.int8]


def moderator_values(trials: pd.DataFrame, chosen: "pd.Series[bool]") -> dict[str, Codes]:
    """For the chosen rows: 1 with the trait, 0 without, -1 in neither group."""
    rows = trials.loc[chosen, ["picture", "participant", "object_class", "device", "target_side"]]
    picture_of, _ = pd.factorize(rows["picture"])
    participant_of, participants = pd.factorize(rows["participant"])
    traits = ["correct", "rating", "mask_share", "delentropy", "objects_removed"]
    by_picture = pd.Categorical.from_codes(
        picture_of, pd.RangeIndex(picture_of.max(initial=-1) + 1)
    )
    pictures = pd.DataFrame(
        {name: trials[name][chosen].groupby(by_picture).mean() for name in traits}
    )

    def at(position: int, column: str) -> "pd.Series[float]":
        found = trials.loc[trials["position"] == position, ["participant", column]]
        return found.set_index("participant")[column].astype(float).reindex(participants)

    first, second = at(1, "correct"), at(2, "correct")
    seconds = at(10, "elapsed_seconds") - at(1, "elapsed_seconds")
    removed, named = pictures["objects_removed"], rows["object_class"]
    return {
        "high_quality": _either(pictures["rating"] <= 3, pictures["rating"] > 3)[picture_of],
        "low_accuracy": _outer_quarters(pictures["correct"])[picture_of],
        "small_mask": _outer_quarters(pictures["mask_share"])[picture_of],
        "low_entropy": _outer_quarters(pictures["delentropy"])[picture_of],
        "one_object": _either(removed == 1, removed.notna())[picture_of],
        "first_correct": _either(first == 1, (first == 0) & (second == 1))[participant_of],
        "has_person": _either(named == "person", named.notna()),
        "fast_completion": _outer_quarters(seconds)[participant_of],
        "mobile": _either(rows["device"] == "phone", rows["device"].notna()),
        "right_placement": _either(rows["target_side"] == "right", rows["target_side"].notna()),
    }


def _either(has_trait: Any, otherwise_counts: Any) -> Codes:
    return np.select([has_trait, otherwise_counts], [np.int8(1), np.int8(0)], np.int8(-1))


def _outer_quarters(values: "pd.Series[float]") -> Codes:
    # Rounded, because the mean of equal numbers can differ from them in the last bit.
    values = values.round(10)
    return _either(values < values.quantile(0.25), values > values.quantile(0.75))

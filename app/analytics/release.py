"""Reads the 2019 release's layout: the log of guesses, and its two tables about pictures."""

import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from app.analytics.files import Sheet, read_sheet
from app.analytics.frames import About, as_labels
from app.ground.errors import Unreadable
from app.ground.spreadsheets import SUFFIXES

LOG_COLUMNS = ("ip", "correct", "time_stamp", "imageone", "imagetwo")
CONTROL_RATING = 9


def file_in(folder: Path, stem: str) -> Path | None:
    starts = tuple(stem + suffix for suffix in (*SUFFIXES, ".zip"))
    found = (path for path in sorted(folder.iterdir()) if path.name.lower().startswith(starts))
    return next(found, None)


def read_release(sheet: Sheet, folder: Path, day_first: bool | None) -> pd.DataFrame:
    gaps = sheet.is_gap("imageone") | sheet.is_gap("imagetwo")
    if sheet.words("correct").nunique() > 1:  # if misses have no word, the blanks are the misses
        gaps |= sheet.is_gap("correct")
    if gaps.all():
        raise Unreadable(f"{sheet.name} has no guesses.")
    rows = sheet.rows = sheet.rows[~gaps].apply(as_labels)
    sheet.require("ip", "time_stamp")
    who = rows["ip"].cat.codes
    times = _times(sheet, who, day_first)
    positions = times.groupby(who).rank(method="first")

    first, second = sheet.words("imageone"), sheet.words("imagetwo")
    real_on_left = first.isin([url for url in first.cat.categories if "val2017" in url])
    urls = first.cat.categories.union(second.cat.categories)
    shown = second.cat.set_categories(urls).where(real_on_left, first.cat.set_categories(urls))
    hits = sheet.words("correct") == "correct"
    if not hits.any():
        raise Unreadable(f"No row of {sheet.name} has the word “correct” in its correct column.")

    trials = pd.DataFrame(
        {
            "participant": who,
            "picture": shown.cat.remove_unused_categories(),
            "position": positions,
            "correct": hits,
            "target_side": pd.Categorical.from_codes(
                real_on_left.astype(int), pd.Index(["left", "right"])
            ),
            "elapsed_seconds": (times - times.groupby(who).transform("min")).dt.total_seconds(),
        }
    )
    if "platform" in rows:
        mobile = sheet.words("platform").isin(["iphone", "android"]).astype(int)
        trials["device"] = pd.Categorical.from_codes(mobile, pd.Index(["desktop", "phone"]))
    traits = _picture_traits(folder).reindex(trials["picture"].cat.categories)
    traits["kind"] = np.select(
        [traits["rating"] == CONTROL_RATING, traits["rating"].notna()],
        ["control", "erasure"],
        "unrated",
    )
    traits = traits.astype({"kind": "category", "object_class": "category"})
    for name in traits:
        trials[str(name)] = traits[name].array.take(trials["picture"].cat.codes.to_numpy())
    about = About(is_release=True, notes=_notes_on_order(sheet.name, who, times))
    return about.leaving_out(int(gaps.sum())).onto(trials)


def _picture_traits(folder: Path) -> pd.DataFrame:
    def table(stem: str, *columns: str) -> Sheet:
        if (path := file_in(folder, stem)) is None:
            raise Unreadable(f"{stem}.csv must be beside the log of guesses.")
        sheet = read_sheet(path, "image_id", *columns)
        sheet.require("image_id")
        sheet.refuse("image_id", sheet.numbers("image_id").duplicated(), "is there twice")
        return sheet

    rated = table("subjective_quality_ranking", "angel", "object", "rating")
    rated.refuse("angel", rated.words("angel").duplicated(), "is there twice")
    measured = table("image_characteristics", "objects_disappeared", "p_masked", "entropy")
    renamed = {
        "objects_disappeared": "objects_removed",
        "p_masked": "mask_share",
        "entropy": "delentropy",
    }
    measures = pd.DataFrame({new: measured.numbers(old) for old, new in renamed.items()})
    traits = measures.set_index(measured.numbers("image_id")).reindex(rated.numbers("image_id"))
    traits["rating"] = rated.numbers("rating").to_numpy()
    traits["object_class"] = rated.words("object").to_numpy()
    return traits.set_index(rated.words("angel").astype(str))


def _times(
    sheet: Sheet, who: "pd.Series[int]", day_first: bool | None
) -> "pd.Series[pd.Timestamp]":
    column = sheet.rows["time_stamp"]
    labels = column.cat.categories

    def spread(parsed: pd.DatetimeIndex) -> "pd.Series[pd.Timestamp]":
        return pd.Series(parsed[column.cat.codes.to_numpy()], column.index)

    if labels.str.fullmatch(r"\d+([.,]\d+)?").all():
        numbers = sheet.numbers("time_stamp")
        # Spreadsheets count days, and programs count seconds.
        seconds = numbers * 86_400 if numbers.max() < 1e6 else numbers
        return pd.to_datetime(seconds.round(), unit="s")
    if labels.str.match(r"\d{4}\D").any():
        parsed = pd.to_datetime(labels, format="ISO8601", errors="coerce", utc=True)
        sheet.refuse("time_stamp", spread(parsed).isna(), "is not a date like the others")
        return spread(parsed)

    readings = []
    for order in (True, False) if day_first is None else (day_first,):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            readings.append(spread(pd.to_datetime(labels, dayfirst=order, utc=True)))
    if not readings:
        raise Unreadable(
            f"{sheet.name}: cannot read every time_stamp in the way of “{labels[0]}”. Use "
            "2018-08-28 14:05:09."
        )
    if not readings[0].groupby(who).diff().equals(readings[-1].groupby(who).diff()):
        raise Unreadable(
            f"{sheet.name}: in “{labels[0]}” the day or the month may come first. Say which, with "
            "--day-first or --month-first."
        )
    return readings[0]


def _notes_on_order(
    name: str, who: "pd.Series[int]", times: "pd.Series[pd.Timestamp]"
) -> list[str]:
    tied = int(pd.DataFrame({"who": who, "at": times}).duplicated().sum())
    if not tied:
        return []
    if (times.dt.second != 0).any():
        return [
            f"{tied:,} guesses share their second with another by the same participant. They are "
            "taken in the file's order."
        ]
    lost = (
        f"The times in {name} have no seconds, as happens when a spreadsheet saves them, so the "
        f"order of {tied:,} guesses is lost"
    )
    if (times.groupby(who).diff().dt.total_seconds() < 0).any():
        raise Unreadable(
            f"{lost}, and the rows are not in order of time either. Use the original file."
        )
    return [
        f"{lost}. They are taken in the file's order, which is right only if nobody sorted the "
        "rows. “Fast completion” is coarse."
    ]

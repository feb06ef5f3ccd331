"""Reads trials from disk: a study's export, another tool's, or the 2019 release."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from app.analytics import frames, layouts
from app.analytics.files import ColumnReader, Sheet, open_sheet
from app.analytics.frames import About
from app.analytics.layouts import YES_OR_NO
from app.analytics.release import LOG_COLUMNS, file_in, read_release
from app.ground.errors import Unreadable
from app.ground.spreadsheets import NoHeader

FRACTIONAL = {"elapsed_seconds", "rating", "mask_share", "delentropy", "click_chance", "confidence"}
FAKE_WORDS = {"fake": "1", "real": "0"}
NAMES_SHOWN = 30


def read_trials(
    path: Path, day_first: bool | None = None, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """`columns` gives meanings their columns, as {"participant": "subject_id"} does."""
    file = file_in(path, "deepangel") if path.is_dir() else path
    if file is None:
        raise Unreadable(
            f"{path} holds no deepangel.csv. For a study's export, name the file itself."
        )
    named = layouts.checked(columns or {})

    def is_header(names: set[str]) -> bool:
        is_log = names.issuperset(LOG_COLUMNS)
        return is_log or not layouts.lacking(layouts.rounds(names, named)[0], named)

    try:
        with open_sheet(file, is_header, " + ".join(frames.REQUIRED)) as (headings, read):
            if set(headings).issuperset(LOG_COLUMNS):
                trials = read_release(read([*LOG_COLUMNS, "platform"]), file.parent, day_first)
            else:
                trials = _answers(file.name, layouts.rounds(headings, named), read, named)
    except NoHeader as error:
        if {"imageone", "imagetwo"}.intersection(error.widest):
            raise Unreadable(f"{file.name} needs the columns {' + '.join(LOG_COLUMNS)}.") from error
        raise _unnamed(file.name, layouts.rounds(error.widest, named)[0], named) from error
    return replace(About.of(trials), title=path.resolve().name).onto(trials)


def _unnamed(file_name: str, columns: dict[str, str], named: dict[str, str]) -> Unreadable:
    if absent := [column for column in named.values() if column not in columns]:
        problem = f"has no column “{absent[0]}”."
    else:
        lacking = layouts.lacking(columns, named)
        options = " ".join(f"--column {meaning}=NAME" for meaning in lacking)
        problem = f"has no column for {' or '.join(lacking)}. Say which it is, with {options}."
    return Unreadable(f"{file_name} {problem} Its columns are {_listed(columns)}.")


def _listed(columns: dict[str, str]) -> str:
    names = list({heading: name for name, heading in reversed(columns.items())}.values())[::-1]
    # oTree's own columns come first and are many, but the answers are among the player's.
    names.sort(key=lambda name: not name.startswith("player."))
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(name[:60] for name in names[:NAMES_SHOWN]) + more


def _answers(
    file_name: str, rounds: list[dict[str, str]], read: ColumnReader, named: dict[str, str]
) -> pd.DataFrame:
    columns = rounds[0]
    if not columns.keys() >= set(named.values()):
        raise _unnamed(file_name, columns, named)
    meanings, ours = layouts.meanings(columns, named), layouts.is_ours(columns)
    sheet = read({headings[name] for headings in rounds for name in meanings.values()})
    sheet.rows = pd.DataFrame(
        {m: _stacked([sheet.rows[r[name]] for r in rounds]) for m, name in meanings.items()},
        copy=False,
    )
    if not ours and not named.keys() & set(YES_OR_NO) and not _yes_or_no_explains_correct(sheet):
        meanings = {m: name for m, name in meanings.items() if m not in YES_OR_NO}
        sheet.rows = sheet.rows[list(meanings)]

    trials = _converted(sheet)
    if not ours:
        trials["position"] = trials.groupby("participant")["position"].rank(method="dense")
        used = {columns[name] for name in meanings.values()}
        if ignored := {name: head for name, head in columns.items() if head not in used}:
            note = (
                f"This is not a deepangel export, so these columns were ignored: "
                f"{_listed(ignored)}. To use one, give its meaning, as in --column arm=NAME."
            )
            About.of(trials).noting(note).onto(trials)
    return trials.reset_index(drop=True)


def _stacked(columns: list["pd.Series[Any]"]) -> "pd.Series[Any]":
    if len(columns) == 1:
        return columns[0]
    cells = union_categoricals([frames.as_labels(column) for column in columns])
    return pd.Series(cells, np.tile(columns[0].index, len(columns)))


def _yes_or_no_explains_correct(sheet: Sheet) -> bool:
    """In another tool's file, the values must bear out what these two names suggest."""
    if "correct" not in sheet.rows:
        return True
    if not set(sheet.rows).issuperset(YES_OR_NO):
        return False
    try:
        is_fake, said_fake = (sheet.truths(name, FAKE_WORDS) for name in YES_OR_NO)
        agrees = (1 - (is_fake - said_fake).abs() - sheet.truths("correct")).dropna() == 0
    except Unreadable:
        return False
    return bool(len(agrees) and agrees.all())


def _converted(sheet: Sheet) -> pd.DataFrame:
    """The rows that have an answer and a picture, with numbers in place of their text."""
    # Instructions, totals and the like are dropped first, so that nothing in them is refused.
    answer = ["correct"] if "correct" in sheet.rows else YES_OR_NO
    gaps = np.any([sheet.is_gap(name) for name in ("picture", *answer)], axis=0)
    if gaps.all():
        raise Unreadable(f"{sheet.name} has no row with both an answer and a picture.")
    if gaps.any():
        sheet.rows = sheet.rows[~gaps]
    trials = pd.DataFrame({name: _column(sheet, name) for name in sheet.rows}, copy=False)
    counted = frames.is_counted(trials)
    for name in ("participant", "position"):
        sheet.refuse(name, counted & trials[name].isna(), "is empty")
    sheet.refuse(
        "position",
        counted & trials.duplicated(["participant", "position"]),
        "is this participant's twice. Are some rows there twice, or does each block count anew? "
        "Position must order all of a participant's answers",
    )
    return frames.answered(About().leaving_out(int(gaps.sum())).onto(trials))


def _column(sheet: Sheet, name: str) -> "pd.Series[Any]":
    if name in frames.TRUTHS:
        values = sheet.truths(name, FAKE_WORDS if name in YES_OR_NO else None)
        return values.astype(np.float32 if values.hasnans else np.int8)
    if name == "position" or name in frames.NUMBERS:
        values = sheet.numbers(name, whole=name not in FRACTIONAL)
        return values.astype(np.float32) if name in frames.TASK_NUMBERS else values
    if known := frames.KNOWN_LABELS.get(name):
        labels = frames.in_our_words(name, sheet.rows[name])
        strange = labels.notna() & ~labels.isin(known)
        sheet.refuse(name, strange, f"is not one of {', '.join(sorted(known))}")
        return labels
    if name in ("study", "object_class"):
        return sheet.words(name)
    if name in ("participant", "picture"):
        return _identifiers(sheet.rows[name])
    return frames.as_labels(sheet.rows[name])


def _identifiers(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Whole numbers where all are such, as in the export, whichever format it was saved in."""
    column = frames.as_labels(column)
    labels = column.cat.categories
    if column.hasnans or not labels.str.fullmatch(r"(0|[1-9][0-9]{0,14})(\.0+)?").all():
        return column
    return pd.Series(labels.astype(float).astype(np.int64)[column.cat.codes], column.index)

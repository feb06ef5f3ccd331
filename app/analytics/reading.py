"""Tells a study's export from the 2019 release, and reads either."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from app.analytics.files import header_of, read_export
from app.analytics.frames import REQUIRED, About
from app.analytics.release import LOG_COLUMNS, file_in, read_release
from app.ground.errors import Unreadable


def read_trials(path: Path, day_first: bool | None = None) -> pd.DataFrame:
    file = file_in(path, "deepangel") if path.is_dir() else path
    if file is None:
        raise Unreadable(
            f"{path} holds no deepangel.csv. For a study's export, name the file itself."
        )
    is_release = (
        file.suffix.lower() != ".parquet"
        and "imageone" in header_of(file, REQUIRED, LOG_COLUMNS).names
    )
    trials = read_release(file, day_first) if is_release else read_export(file)
    return replace(About.of(trials), title=path.resolve().name).onto(trials)

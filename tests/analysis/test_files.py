"""Exports and the 2019 release's layout, as they are and after a spreadsheet has saved them."""

import json

import numpy as np
import pandas as pd
import pytest

from app.analytics.frames import About, prepared
from app.analytics.reading import read_trials
from app.analytics.report.tables import all_tables
from app.analytics.stats.analysis import analyse
from app.analytics.stats.scenario import Scenario
from app.analytics.stats.simulation import simulate
from app.ground.errors import Unreadable
from tests.helpers import command, run_here

TRIALS = simulate(Scenario(participants=150, pictures=60, control_share=0.05))
TRIALS["elapsed_seconds"] = TRIALS["elapsed_seconds"].round()


def coefficients(trials):
    results = analyse(prepared(trials))
    tables = all_tables(results)
    return np.concatenate(
        [
            tables[name].data[["coef", "se", "n"]].to_numpy(float)
            for name in ("table1", "table2", "table3")
        ]
    )


@pytest.fixture(scope="module")
def expected():
    return pytest.approx(coefficients(TRIALS), abs=1e-9, nan_ok=True)


def write_release(
    folder, name="deepangel.csv", dates="%Y-%m-%d %H:%M:%S", shuffle=True, day=20, **options
):
    erased = "https://example.org/results/" + TRIALS["picture"].astype(str)
    on_left, real = TRIALS["target_side"] == "left", "https://example.org/val2017/1.jpg"
    times = pd.Timestamp(2018, 9, day, 23, 59) + pd.to_timedelta(
        TRIALS["elapsed_seconds"], unit="s"
    )
    log = pd.DataFrame(
        {
            "ip": "10.0.0." + TRIALS["participant"].astype(str),
            "correct": np.where(TRIALS["correct"], "correct", "wrong"),
            "time_stamp": times.dt.strftime(dates),
            "platform": np.where(TRIALS["device"] == "phone", "android", "macos"),
            "imageone": erased.where(on_left, real),
            "imagetwo": erased.mask(on_left, real),
        }
    )
    (log.sample(frac=1, random_state=0) if shuffle else log).to_csv(
        folder / name, index=False, **options
    )
    names = {
        "picture": "image_id",
        "object_class": "object",
        "objects_removed": "objects_disappeared",
    }
    names |= {"mask_share": "p_masked", "delentropy": "entropy"}
    pictures = TRIALS.assign(
        angel=erased, rating=TRIALS["rating"].mask(TRIALS["kind"] == "control", 9)
    )
    for stem in ("subjective_quality_ranking", "image_characteristics"):
        pictures.drop_duplicates("picture").rename(columns=names).to_csv(
            folder / f"{stem}.csv", index=False, **options
        )
    return folder


@pytest.mark.parametrize(
    "options",
    [
        {"name": "deepangel.csv.xz"},
        {"name": "DeepAngel.csv.zip"},
        {"sep": ";", "decimal": ",", "dates": "%d.%m.%Y %H:%M:%S", "encoding": "utf-8-sig"},
        {"dates": "%m/%d/%Y %I:%M:%S %p", "lineterminator": "\r\n"},
    ],
)
def test_the_releases_layout_gives_the_same_numbers(tmp_path, expected, options):
    assert coefficients(read_trials(write_release(tmp_path, **options))) == expected


def test_dates_that_read_two_ways_are_not_guessed(tmp_path, expected):
    write_release(tmp_path, dates="%d/%m/%Y %H:%M:%S", day=3)
    with pytest.raises(Unreadable, match="--day-first"):
        read_trials(tmp_path)
    assert coefficients(read_trials(tmp_path, day_first=True)) == expected


def test_losing_the_seconds_is_said(tmp_path):
    write_release(tmp_path, dates="%Y-%m-%d %H:%M", shuffle=False)
    assert "order of" in About.of(read_trials(tmp_path)).notes[0]
    write_release(tmp_path, dates="%Y-%m-%d %H:%M")
    with pytest.raises(Unreadable, match="is lost"):
        read_trials(tmp_path)


def test_an_export_that_was_sorted_and_saved_again(tmp_path, expected):
    saved = TRIALS.sort_values("picture").astype({"correct": bool}).rename(columns=str.upper)
    text = saved.to_csv(index=False, sep=";", decimal=",")
    (tmp_path / "trials.csv").write_text(f"My study\n\n{text};;;\n\n")
    assert coefficients(read_trials(tmp_path / "trials.csv")) == expected


def test_a_bad_cell_is_named_by_its_line(tmp_path):
    (tmp_path / "t.csv").write_text("participant,picture,position,correct\n1,1,1,1\n\n1,2,two,0\n")
    with pytest.raises(Unreadable, match="line 4: position “two”"):
        read_trials(tmp_path / "t.csv")


def test_the_command_writes_the_report_with_the_published_figures(tmp_path):
    run = command("analyze", write_release(tmp_path), "--out", tmp_path / "out", "--json")
    column = json.loads(run.stdout)["table1"][0]
    assert column.keys() == {"n", "r2", "terms"} and column["terms"]["log_position"].keys() == {
        "coef",
        "se",
    }
    report = (tmp_path / "out/report.html").read_text()
    assert "0.0261" in report and "absorbed" in report and report.count("data:image/svg") == 7
    assert (tmp_path / "out/figures/accuracy.pdf").read_bytes().startswith(b"%PDF")


def test_simulated_data_is_called_simulated(tmp_path):
    run_here("simulate", "--participants", 50, "--out", tmp_path / "t.csv")
    assert About.of(prepared(read_trials(tmp_path / "t.csv"))).title == "Simulated data"


def test_names_stay_text_in_every_format():
    models = np.where(TRIALS["picture"] % 2, "=cmd|x", "50%_{b}")
    table = all_tables(analyse(prepared(TRIALS.assign(inpainter=models))))["models"]
    assert (
        ",'=cmd|x," in table.csv()
        and r"=cmd\|x" in table.markdown()
        and r"50\%\_\{b\}" in table.latex()
    )


def test_a_filtered_export_of_the_first_version_keeps_its_positions_and_meanings(tmp_path):
    (tmp_path / "t.csv").write_text(
        "study,participant,external_id,arm,number,position,kind,picture,target_side,correct,"
        "answered_at,participant_trials,rating\n"
        "main,4,'-Nq3,reveal,2,2,erasure,7,left,1,2026-01-02T10:00:00.000Z,12,3\n"
        "main,4,'-Nq3,reveal,3,,attention,8,left,1,2026-01-02T10:00:05.000Z,12,\n"
        "main,4,'-Nq3,reveal,6,5,control,9,right,0,2026-01-02T10:00:09.000Z,12,\n",
        "utf-8-sig",
    )
    trials = prepared(read_trials(tmp_path / "t.csv"))
    assert list(trials["position"]) == [2, 5] and trials["rating"][0] == 3
    assert set(trials["arm"]) == {"reveal"} and not About.of(trials).notes

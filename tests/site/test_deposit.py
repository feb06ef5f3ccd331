"""The ZIP for an archive: what it holds, and what it must never hold."""

import base64
import hashlib
import io
import json
import random
import re
import shutil
import subprocess
import zipfile

import pandas as pd
import pytest

from app.analytics import deposit
from app.analytics.licences import why_left_out
from app.ground.database import transaction
from app.studies import protocol_file, texts
from app.tables.stimuli import Stimulus
from tests.helpers import Player, blotches, encoded, make_study, run_here, sql

HOME = "/research/studies/test"
ASKED = [
    {"name": "id", "type": "text", "text": "Your ID?"},
    {"name": "number", "type": "number", "text": "Your panel number?"},
    {"name": "trust", "type": "scale", "text": "Trust?", "low_label": "none"},
]
BLOCKS = [
    {"name": "intro", "type": "page", "text": "![A hand](<рука.png>)"},
    {"name": "form", "type": "questions", "questions": ASKED, "completion_code": "TURNED7"},
    {"name": "pairs", "type": "trials", "count": 12, "why": True, "repeats": "any"},
]


@pytest.fixture(autouse=True)
def no_mixed_model(monkeypatch):
    monkeypatch.setattr(deposit, "MOST_ANSWERS_WITH_MIXED_MODEL", 0)


def unzipped(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
    return {name: archive.read(name) for name in archive.namelist()}


def table(files, name):
    return pd.read_csv(io.BytesIO(files[name]))


def test_a_deposit_names_nobody_and_reproduces_its_headline(new_client, researcher, tmp_path):
    debrief, back = "Your code is FINISHED7.", "https://panel.example/?token=TOKEN7&who={id}"
    codes = {"completion_code": "FINISHED7", "return_url": back, "debrief": debrief}
    study = make_study("Тест & co", erased=12, opened=False, blocks=BLOCKS, **codes)
    home, chance = f"/research/studies/{study.slug}", random.Random(0)
    with transaction() as db:
        texts.keep_picture(db, study, "рука.png", texts.for_a_page(encoded(blotches(5))))
    researcher.post(f"{home}/open")
    assert "no answers yet" in researcher.get(f"{home}/deposit.zip").text
    for n in range(12):
        link = {"PROLIFIC_PID": f"Person7-{n}", "SESSION_ID": "Session7", "panel": f"76543{n}"}
        player = Player(new_client(), study, **link)
        player.submit()
        player.submit(q0=f"I am person7-{n}!", q1=link["panel"], q2="4")
        player.play(13, lambda _: chance.random() < 0.7, reason=f"руки, Person7-{n} FINISHED7")
    researcher.post(f"{home}/forget", data={"external_id": "Person7-0"})

    files = unzipped(researcher.get(f"{home}/deposit.zip").content)
    everything = b"\n".join(files[name] for name in files if name != "protocol/рука.png").decode()
    drawn = re.findall(r"base64,([\w+/=]+)", everything)
    everything = re.sub(r"base64,[\w+/=]+", "", everything)
    figures = "".join(base64.b64decode(one).decode() for one in drawn)
    assert drawn and not re.search(r"\d:\d\d:\d\d|T\d\d:|\d:\d\d UTC", everything + figures)
    hidden = sql("SELECT address_hash, visitor, token::text FROM participants")
    secrets = [
        "Person7",
        "Session7",
        "FINISHED7",
        "TURNED7",
        "TOKEN7",
        *sum(map(tuple, hidden), ()),
    ]
    assert [one for one in secrets if one and one.lower() in everything.lower()] == []

    trials, people = table(files, "trials.csv"), table(files, "participants.csv")
    assert len(trials) == 11 * 12 and set(trials["reason"]) == {"руки, REMOVED REMOVED"}
    assert set(people["form: id"].dropna()) == {"I am REMOVED!"}
    assert people["form: number"].isna().all() and people["form: trust"].sum() == 44
    assert list(table(files, "codebook.csv")["column"]) == [*trials, *people]
    assert "From 1 (none) to 5." in files["codebook.csv"].decode()
    protocol = files["protocol/protocol.yaml"]
    assert protocol_file.read(protocol.decode(), "it").debrief == "Your code is REMOVED."
    assert hashlib.sha256(protocol).hexdigest().encode() in files["report.html"]
    assert "12 participants who consented, 11 completed it, 1 withdrew" in everything
    assert files["README.txt"].decode().startswith("Тест & co\n")

    if not shutil.which("Rscript"):
        pytest.skip("All but the R script was checked.")
    for name in ("trials.csv", "headline.R"):
        (tmp_path / name).write_bytes(files[name])
    printed = subprocess.check_output(["Rscript", "headline.R"], cwd=tmp_path)
    (theirs,) = pd.read_csv(io.BytesIO(printed)).to_dict("records")
    (ours,) = json.loads(files["results.json"])["headline"]
    for name in ("estimate", "low", "high", "p"):
        assert theirs[name] == pytest.approx(ours[name], rel=1e-4)


def test_pictures_go_in_only_once_it_is_closed_and_where_allowed(visitor, researcher, tmp_path):
    Player(visitor, make_study(erased=3, real=3, count=3, repeats="never")).play(3)
    sql("UPDATE stimuli SET licence = 'CC BY 4.0', credit = 'Ада' WHERE name IN ('e0', 'e1', 'r0')")
    sql("UPDATE stimuli SET may_show_original = false WHERE name = 'e1'")
    sql("UPDATE stimuli SET licence = 'CC BY-ND 2.0', credit = 'Bo' WHERE name = 'r1'")

    def pictures(*options):
        said = run_here("study", "deposit", "Test", "--out", tmp_path / "d.zip", *options).stdout
        files = unzipped((tmp_path / "d.zip").read_bytes())
        credits = table(files, "credits.csv").set_index("name")
        listed = credits["files"].dropna().map(str.split)
        assert sorted(listed.explode()) == sorted(x for x in files if x.startswith("pictures/"))
        assert all(reason in said for reason in credits["left_out_because"].dropna())
        assert credits["files"].isna().equals(credits["left_out_because"].notna())
        return listed.map(len).to_dict()

    assert pictures("--own-pictures") == {}
    researcher.post(f"{HOME}/close")
    assert pictures() == {"e0": 2, "e1": 1, "r0": 1}
    assert pictures("--own-pictures") == {"e0": 2, "e1": 1, "e2": 2, "r0": 1, "r2": 1}


ALLOWED = """CC0
CC0 1.0 Universal
cc-0
Public domain
No known copyright restrictions
United States Government Work
cc-by-nc-sa-4.0
Creative Commons Attribution 4.0 International (CC BY 4.0)
Attribution License
Attribution-NonCommercial-ShareAlike License
https://creativecommons.org/licenses/by-sa/2.0/
http://creativecommons.org/publicdomain/zero/1.0/"""
REFUSED = """Attribution-NoDerivs License
CC BY-NC-ND 4.0
All rights reserved
not public domain
CC BY, with the owner's permission only
Все права защищены
4.0"""


@pytest.mark.parametrize("licence", [*ALLOWED.splitlines(), *REFUSED.splitlines()])
def test_only_a_licence_that_is_known_to_allow_it_lets_a_picture_in(licence):
    reason = why_left_out(Stimulus(licence=licence, credit="Ada"), own_pictures=True)
    assert (reason is None) == (licence in ALLOWED.splitlines())


def test_a_share_or_a_picture_that_lacks_its_credit_stays_out():
    for picture in (Stimulus(share_id="any"), Stimulus(licence="CC BY")):
        assert why_left_out(picture, own_pictures=True)

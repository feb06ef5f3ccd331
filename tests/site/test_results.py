"""From live answers to the results page, the exports and the research API."""

import io
import json
import re

import pandas as pd
import pytest

from app.analytics import export
from app.analytics.codebook import CODEBOOK
from app.analytics.facts import facts_of
from app.analytics.filters import Filters
from app.ground.database import transaction
from app.tables.studies import Study
from tests.helpers import Player, command, make_study, sql

HOME = "/research/studies/test"
FAILED_CHECK = '{"pool_version": 1, "sizes": [10, 10], "auc": 0.9, "chance_limit": 0.6}'


@pytest.fixture
def bearer(researcher):
    page = researcher.post("/research/tokens", data={"name": "notebook"}).text
    return {"authorization": "Bearer " + re.search(r'new-token">([^<]+)', page)[1]}


def test_live_results_equal_those_of_either_export(new_client, researcher, bearer, tmp_path):
    study = make_study(erased=12, attention_every=5, control_share=0.1)
    for seed in range(12):
        Player(new_client(), study).play(16, right=lambda number, seed=seed: number > 2 + seed % 5)
    live = researcher.get("/api/v1/studies/test/results", headers=bearer).json()
    page = researcher.get(f"{HOME}/results").text
    assert "Participants got better with practice" in page
    # Two missed the first attention check.
    assert live["table1"][0]["n"] == 10 * 14 and live["flow"][0]["excluded"] == 2
    assert f"{live['table1'][0]['terms']['log_position']['coef']:.4f}***" in page
    for suffix in ("csv", "parquet"):
        (tmp_path / f"t.{suffix}").write_bytes(researcher.get(f"{HOME}/trials.{suffix}").content)
        offline = json.loads(command("analyze", tmp_path / f"t.{suffix}", "--json").stdout)
        assert [offline[key] for key in ("table1", "table2", "table3", "headline")] == [
            live[key] for key in ("table1", "table2", "table3", "headline")
        ]
    assert live["flow"][0]["consented"] == 12 and "pairs" in live["study"]["design"][0]
    assert "data-live" in page and live["mixed"] is None
    fitted = researcher.get("/api/v1/studies/test/results/mixed", headers=bearer).json()
    assert fitted["mixed"]["fit"]["n"] > 100
    part = researcher.get(f"{HOME}/mixed-model").text
    report = researcher.get(re.search(r'href="([^"]+report.html)', part)[1]).text
    assert "Logistic mixed model" in part and "Logistic mixed model" in report
    starts = {
        "table1.tex": b"% Needs",
        "table3.md": b"**Table 3",
        "table4.csv": b"source,",
        "accuracy.svg": b"<?xml",
    }
    for name, start in (starts | {"subgroups.pdf": b"%PDF", "report.html": b"<!doctype"}).items():
        assert researcher.get(f"{HOME}/results/{name}").content.strip().startswith(start)


def test_with_little_data_the_page_says_what_is_needed(visitor, researcher):
    study = make_study()
    assert "No answers yet" in researcher.get(f"{HOME}/results").text
    assert researcher.get(f"{HOME}/results/report.html").status_code == 200
    Player(visitor, study).play(10)
    assert "needs 10 pictures with answers" in researcher.get(f"{HOME}/results").text
    assert researcher.get(f"{HOME}/results/report.html").status_code == 200


def test_flags_are_exported_and_drop_nothing_unless_asked(new_client, researcher):
    study = make_study(attention_every=4)
    careful = Player(new_client(), study)
    careful.play(5, right=lambda _: True)
    Player(new_client(), study).play(8, response_ms=100)
    Player(new_client(), study).play(5, right=lambda _: False)

    def rows(**filters):
        return pd.read_csv(io.BytesIO(researcher.get(f"{HOME}/trials.csv", params=filters).content))

    assert list(rows().columns) == [*CODEBOOK, "tag_scene"] and len(rows()) == 18
    flags = rows().groupby("participant")[["too_fast", "same_side", "shared_address"]].max()
    assert flags.to_numpy().tolist() == [[0, 0, 0], [1, 1, 1], [0, 0, 1]]
    kept = rows(without=["failed_attention", "too_fast"])
    assert kept["participant"].nunique() == 1 and set(kept["participant_trials"]) == {4}
    assert len(rows(device="phone")) == len(rows(until="2020-01-01")) == len(rows(arm="rich")) == 0
    assert len(rows(since="2020-01-01", arm="reveal", device="")) == 18


def test_paging_and_batching_return_each_trial_once(new_client, visitor, bearer):
    study = make_study()
    for count in (3, 0, 7, 1, 4):
        Player(new_client(), study).play(count)
    paged, cursor = [], "0.0"
    while cursor:
        query = {"limit": 4, "cursor": cursor}
        page = visitor.get("/api/v1/studies/test/trials", params=query, headers=bearer).json()
        paged, cursor = paged + page["trials"], page["next_cursor"]
    assert [row["number"] for row in paged] == [1, 2, 3, 1, 2, 3, 4, 5, 6, 7, 1, 1, 2, 3, 4]
    batches = export.batches(study.id, Filters(), participants=1)
    assert [row for batch in batches for row in batch.to_pylist()] == paged


def test_a_token_only_reads_and_can_be_revoked(visitor, researcher, bearer):
    assert visitor.get("/api/v1/studies").status_code == 401
    assert visitor.get("/api/v1/studies", headers=bearer).json() == []
    assert visitor.get("/research", headers=bearer).status_code == 303
    hashed = re.search(r'name="hashed" value="(\w+)"', researcher.get("/research/tokens").text)[1]
    researcher.post("/research/tokens/revoke", data={"hashed": hashed})
    assert visitor.get("/api/v1/studies", headers=bearer).status_code == 401


def test_the_power_calculator(researcher):
    assert re.search(
        r"About <strong>\d+", researcher.get("/research/power?learning_rate=0.03&trials=10").text
    )
    assert researcher.get("/research/power?learning_rate=5").status_code == 422


def test_the_results_know_the_protocol_and_everyone_who_consented(new_client, researcher):
    arms = [{"name": name, "blocks": ["pairs"]} for name in ("a", "б")]
    study = make_study(arms=arms, count=2, exclude=["too_fast"])
    for count, response_ms in ((3, 900), (3, 100), (1, 900), (0, 900)):
        Player(new_client(), study).play(count, response_ms=response_ms)
    researcher.post(
        f"{HOME}/forget", data={"number": sql("SELECT min(id) FROM participants")[0][0]}
    )
    sql("UPDATE studies SET pool_check = :check", check=FAILED_CHECK)

    def results(**filters):
        found = researcher.get(f"{HOME}/results/results.json", params=filters).json()
        return found, pd.DataFrame(found["flow"]).sum(numeric_only=True).to_dict()

    found, flow = results()
    assert [flow[name] for name in ("consented", "withdrew", "did_not_finish")] == [4, 1, 2]
    assert [flow[name] for name in ("answered", "excluded", "analysed")] == [2, 1, 1]
    assert "“б”, participants are given 2 pairs" in found["study"]["design"][1]
    assert "AUC 0.90" in researcher.get(f"{HOME}/results").text
    narrowed = results(arm="б", without="shared_address")[1]
    assert narrowed["consented"] == 2 and narrowed["answered"] == narrowed["excluded"]
    with transaction() as db:
        assert facts_of(db, db.get(Study, study.id), Filters(device="phone")).flow == {}
    people = pd.read_csv(io.BytesIO(researcher.get(f"{HOME}/people/participants.csv").content))
    assert list(people["answers"]) == [0, 2, 1, 0]


def test_an_export_is_of_one_moment_and_of_one_study(new_client):
    study, other = make_study(), make_study("Other")
    players = [Player(new_client(), one) for one in (study, other, study, other, study, study)]
    for player in players[::-1] * 2:
        player.play(1)
    batches = export.batches(study.id, Filters(), participants=1)
    rows = next(batches).to_pylist()
    players[-1].play(1)
    rows += [row for batch in batches for row in batch.to_pylist()]
    assert [(row["study"], row["number"]) for row in rows] == [("test", 1), ("test", 2)] * 4

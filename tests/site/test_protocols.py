"""Protocols as files, and the draws that they allow. None of this needs the site."""

import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.experiment.drawing import Deck
from app.ground.database import transaction
from app.ground.errors import Unreadable
from app.stimuli.readiness import shortage, warnings
from app.stimuli.supply import PoolEntry, pools_for
from app.studies import protocol_file, words
from app.studies import service as studies
from app.studies.protocol import Protocol
from app.tables.experiment import pictures_shown
from tests.helpers import make_study, sql

ROOT = Path(__file__).parents[2]
FILE = """\
arms:
  - name: all
    blocks: [check, test]
blocks:
  - name: check
    type: questions
    questions:
      - name: adult
        type: choice
        text: Over 18?
        options: [yes, no, 007]
  - name: test
    type: trials
    count: 10
"""


@pytest.mark.parametrize("name", protocol_file.TEMPLATES)
def test_a_template_survives_being_written_and_read(name):
    protocol = protocol_file.template(name)
    assert protocol_file.read(protocol_file.write(protocol), "file") == protocol


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1))
def test_any_text_survives_being_written_and_read(text):
    protocol = Protocol.model_validate(
        protocol_file.read(FILE, "file").model_dump() | {"debrief": text}
    )
    assert protocol_file.read(protocol_file.write(protocol), "file") == protocol


def test_options_stay_as_they_were_typed():
    assert protocol_file.read(FILE, "file").blocks[0].questions[0].options == ["yes", "no", "007"]


def test_names_and_right_answers_match_as_they_read():
    typed = FILE.replace("[check, test]", "[check, te\u0301st]").replace("name: test", "name: tést")
    protocol = protocol_file.read(typed.replace("007]", "007]\n        accept: Yes"), "file")
    assert protocol.blocks_of("all")[0].questions[0].accepts("yes")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("count: 10", "cuont: 10", "line 14, block “test”, cuont: .*Did you mean “count”"),
        ("count: 10", "count: many", "line 14, block “test”, count: "),
        ("count: 10", "count: 10\n    count: 20", "line 15: “count” is given twice"),
        ("type: trials", "type: trial", "line 12, block “test”: .*page, questions or trials"),
        ("[yes, no, 007]", "[yes]", "line 8, block “check”, question “adult”: .*two options"),
        ("[check, test]", "[check, tset]", "arm “all”, blocks: .*“tset”. Did you mean “test”"),
        ("count: 10", "trials: 10", "no such option here. There are: name, type, task, count"),
        ("count: 10", "question: Fake: or not?", "line 14: .*Put quotes around a whole text"),
        (
            "007]",
            "007]\n        accept: yes\n        if_wrong: repeat",
            "no page comes just before",
        ),
        (
            "count: 10",
            "count: 10\nwords:\n  agre: Ja",
            "line 16, words, agre: .*Did you mean “agree”",
        ),
        ("count: 10", "count: [10", "line 15: "),
        ("arms:", "x: &a [1]\ny: *a\narms:", "cannot be reused"),
    ],
)
def test_a_mistake_names_its_place(old, new, message):
    with pytest.raises(Unreadable, match=f"^study.yaml.*{message}"):
        protocol_file.read(FILE.replace(old, new), "study.yaml")


def test_every_stock_word_is_used():
    folders = "app/experiment", "templates/experiment", "static/game"
    files = [
        file for folder in folders for file in (ROOT / folder).rglob("*.*") if file.suffix != ".pyc"
    ]
    used = set(re.findall(r"\w+", "".join(file.read_text("utf-8") for file in files)))
    put_together = r"(pair|picture|single)_(number(_of)?|question)|was_(real|fake)"
    assert [
        name for name in words.STOCK.keys() - used if not re.fullmatch(put_together, name)
    ] == []


def entries(sources, reals):
    kinds = [("generated", source) for source in sources] + [("real", "camera")] * reals
    return [
        PoolEntry(id_, kind, 1, ["square"], None, {"source": source, "scene": str(id_ % 4)}, True)
        for id_, (kind, source) in enumerate(kinds)
    ]


def one_arm(*blocks):
    named = [block | {"name": str(index), "type": "trials"} for index, block in enumerate(blocks)]
    return Protocol(arms=[{"name": "a", "blocks": [one["name"] for one in named]}], blocks=named)


def played(pools):
    seen, by_block = set(), []
    for block in pools.protocol.blocks:
        deck, drawn = (
            Deck(pools.by_block[block.name], pools.reserves["a", block.name], seen, {"me"}),
            [],
        )
        while len(drawn) < (block.length or 1000) and (trial := deck.draw(drawn)):
            drawn.append(trial)
            seen.update(pictures_shown(trial.target_side, trial.target_id, trial.other_id))
        by_block.append(drawn)
    return by_block


BLOCKS = st.fixed_dictionaries(
    {
        "task": st.sampled_from(["pair", "single"]),
        "count": st.integers(1, 5),
        "fake_tags": st.fixed_dictionaries(
            {"source": st.lists(st.sampled_from("xyz"), min_size=1)}
        ),
        "attention_every": st.sampled_from([None, 2]),
    }
)


@given(st.lists(BLOCKS, min_size=1, max_size=4), st.text("xyz", max_size=12), st.integers(0, 25))
def test_pools_that_pass_the_check_serve_every_block_without_a_repeat(blocks, sources, reals):
    pools = pools_for(one_arm(*blocks), entries(sources, reals))
    for _ in range(0 if shortage(pools) else 20):
        by_block = played(pools)
        shown = [
            one
            for trials in by_block
            for t in trials
            for one in pictures_shown(t.target_side, t.target_id, t.other_id)
        ]
        assert len(shown) == len(set(shown))
        for block, trials in zip(pools.protocol.blocks, by_block, strict=True):
            fakes = [sources[trial.target_id] for trial in trials if trial.kind == "generated"]
            assert (len(trials), len(fakes)) == (block.length, block.fake_count)
            assert set(fakes) <= set(block.fake_tags["source"])


def test_an_early_block_leaves_what_a_later_one_needs_and_the_split_is_random():
    protocol = one_arm({"minimum": 2}, {"count": 2, "fake_tags": {"source": "X"}})
    assert "at least 2" in shortage(pools_for(protocol, entries("xyyy", 9)))
    pools, last = pools_for(protocol, entries("xxxxyy", 9)), Counter()
    for _ in range(600):
        first, second = played(pools)
        assert (len(first), len(second)) == (4, 2)
        last.update(trial.target_id for trial in second)
    assert sorted(last) == [0, 1, 2, 3] and min(last.values()) > 240


def test_matched_pairs_share_a_scene():
    protocol = one_arm({"count": 4, "matched": True})
    assert shortage(pools_for(protocol, entries("xxxxxxxx", 3)))
    for _ in range(50):
        (trials,) = played(pools_for(protocol, entries("xxxxxxxx", 4)))
        assert [trial.target_id % 4 == trial.other_id % 4 for trial in trials] == [True] * 4


def test_an_edit_during_a_request_never_becomes_another_studys_protocol(empty_site):
    edited, twin = (make_study(title, 0, 0, opened=False, count=7) for title in ("One", "Twin"))
    studies._protocols.clear()
    with transaction() as db:
        being_read = studies.by_slug(db, edited.slug)
        longer = "jsonb_set(protocol, '{blocks,0,count}', '9')"
        sql(f"UPDATE studies SET protocol = {longer} WHERE id = {edited.id}")
        studies.protocol_of(being_read)
        assert studies.protocol_of(studies.by_slug(db, twin.slug)).blocks[0].count == 7


def test_a_shortage_says_why_pictures_do_not_fit():
    pictures = entries("xxxxyyy", 20)
    misspelt = one_arm({"count": 2, "fake_tags": {"source": ["X", "why"]}}, {"count": 6})
    assert "“source” with the value “why”" in shortage(pools_for(misspelt, pictures))
    held_out = one_arm({"count": 5}, {"count": 1, "held_out_share": 1})
    assert "have 4 that fit. Those from “y” are held out" in shortage(pools_for(held_out, pictures))


def test_likely_slips_are_pointed_out_and_the_templates_have_none():
    slipped = FILE.replace("[check, test]", "[test]").replace(
        "count: 10", "count: 10\n    phase: post\n    attention_every: 10\nlanguage: de"
    )
    found = " ".join(warnings(pools_for(protocol_file.read(slipped, "file"), [])))
    for slip in ("“check” is in no arm", "first attention check", "a pre-test", "in English"):
        assert slip in found
    for name in protocol_file.TEMPLATES:
        assert warnings(pools_for(protocol_file.template(name), [])) == []

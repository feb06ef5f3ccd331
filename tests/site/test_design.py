"""Editing a protocol in forms, as a browser without scripts sends them."""

import html
import io
import zipfile
from html.parser import HTMLParser
from typing import Annotated, Literal

import pytest

from app.ground.database import transaction
from app.studies import service
from app.studies.blocks import Trials
from app.studies.fields import labelled
from app.studies.form import Form
from tests.helpers import Player, blotches, encoded, make_study, sql, stored_files, submit

DESIGN = "/research/studies/test/design"
INTRO = {"name": "intro", "type": "page", "text": "Hello"}
ADULT = {"name": "adult", "type": "choice", "text": "18?", "options": ["yes", "no"]}
SCREEN = {
    "name": "screen",
    "type": "questions",
    "questions": [ADULT | {"accept": "yes", "if_wrong": "end"}],
}
PAIRS = {"name": "pairs", "type": "trials", "count": 2}


class Saving(HTMLParser):
    """What a browser sends for the form that has the Save button."""

    def __init__(self, page):
        super().__init__()
        self.forms, self.within = [], None
        self.feed(page.text)
        action, self.fields = next(form for form in self.forms if form[1].pop("saves", False))
        self.url = page.url.join(action)

    def handle_starttag(self, tag, attributes):
        has = dict(attributes)
        if tag == "form":
            self.forms.append((has["action"], {}))
        elif "saving" in has.get("class", ""):
            self.forms[-1][1]["saves"] = True
        elif tag == "input" and "name" in has:
            if "checked" in has or has.get("type") not in ("radio", "checkbox"):
                self.forms[-1][1].setdefault(has["name"], []).append(has.get("value", ""))
        elif tag == "textarea":
            self.within = self.forms[-1][1][has["name"]] = []
        elif tag == "select":
            self.select = self.forms[-1][1][has["name"]] = [""]
        elif tag == "option" and "selected" in has:
            self.select[0] = has["value"]

    def handle_data(self, text):
        if self.within is not None:
            self.within.append(text.replace("\n", "\r\n"))

    def handle_endtag(self, tag):
        self.within = None


def save(client, page, /, **typed):
    form = Saving(client.get(DESIGN + page) if isinstance(page, str) else page)
    return client.post(form.url, data=form.fields | typed)


def protocol():
    with transaction() as db:
        return service.protocol_of(service.by_slug(db, "test"))


def orders():
    return {arm.name: arm.blocks for arm in protocol().arms}


@pytest.fixture
def draft(researcher):
    arms = [{"name": "a", "blocks": ["intro", "screen", "pairs"]}, {"name": "b", "blocks": "pairs"}]
    return make_study(opened=False, erased=0, generated=3, blocks=[INTRO, SCREEN, PAIRS], arms=arms)


@pytest.mark.parametrize("template", ["training", "real-or-generated", "deep-angel"])
def test_saving_any_form_as_it_is_shown_changes_nothing(researcher, template):
    researcher.post("/research/studies/new", data={"title": "Test", "template": template})
    before, pages = protocol(), ["/consent", "/recruiting", "/words", "/file"]
    pages += [f"/arm?arm={name}" for name in before.arm_names]
    for block in before.blocks:
        pages.append(f"/block?block={block.name}")
        for question in getattr(block, "questions", ()):
            pages.append(f"/question?block={block.name}&question={question.name}")
    for page in pages:
        assert save(researcher, page).status_code == 303, page
        assert protocol() == before, page


def test_a_new_trial_option_is_in_the_form_with_no_further_work():
    class Later(Trials):
        blur: Annotated[Literal["soft", "hard"], labelled("Blur")] = "soft"

    form = Form(Later, None, {"name": ["x"], "blur": ["hard"]})
    assert form.inputs["blur"].choices == {"soft": "Soft", "hard": "Hard"}
    assert form.read().blur == "hard" and set(Later.model_fields) - set(form.inputs) == {"type"}


def test_arms_follow_a_block_that_is_renamed_added_copied_or_removed(researcher, draft):
    assert "“a” and “b” share this block" in researcher.get(f"{DESIGN}/block?block=pairs").text
    save(researcher, "/block?block=pairs", name="пары / 1&2")
    save(researcher, "/block?type=page&arm=b", name="end", text="Bye", **{"in a": "after intro"})
    assert orders() == {"a": ["intro", "end", "screen", "пары / 1&2"], "b": ["пары / 1&2", "end"]}
    copied = researcher.post(f"{DESIGN}/block/copy", params={"block": "end", "arm": "b"})
    assert "“end 2”" in researcher.get(copied.headers["location"]).text
    researcher.post(f"{DESIGN}/block/remove", params={"block": "пары / 1&2"})
    assert orders() == {"a": ["intro", "end", "screen"], "b": ["end 2"]}
    assert "“b” would have no blocks" in researcher.post(f"{DESIGN}/block/remove?block=end 2").text
    assert "two blocks are named" in save(researcher, "/block?block=end", name="INTRO").text.lower()


def test_an_arm_is_arranged_before_it_is_saved(researcher, draft):
    page = researcher.get(f"{DESIGN}/arm")
    for button in (
        {"name": "c", "up": 2},
        {"out": 0},
        {"add": "true", "another": "intro"},
        {"down": 0},
    ):
        page = researcher.get(f"{DESIGN}/arm", params=Saving(page).fields | button)
    assert list(orders()) == ["a", "b"]
    save(researcher, page)
    save(researcher, "/arm?arm=a", name="甲")
    submit(researcher, researcher.get(f"{DESIGN}/arm?arm=b"), "/remove")
    assert orders() == {"甲": ["intro", "screen", "pairs"], "c": ["screen", "pairs", "intro"]}


def test_questions_are_added_changed_ordered_and_removed(researcher, draft):
    first = {"first_name": "age", "first_type": "number", "first_text": "Age?", "first_low": "-1.5"}
    save(researcher, "/block?type=questions&arm=b", name="you", **first)
    save(
        researcher, "/question?block=you", name="pet", type="choice", text="?", options="a\r\n\r\nb"
    )
    researcher.post(f"{DESIGN}/question/raise?block=you&question=pet")
    pet, age = protocol().blocks[-1].questions
    assert (pet.options, age.low, orders()["b"]) == (["a", "b"], -1.5, ["pairs", "you"])
    save(researcher, "/question?block=you&question=pet", type="scale")  # its options are hidden
    researcher.post(f"{DESIGN}/question/remove?block=you&question=age")
    assert [(one.options, one.high) for one in protocol().blocks[-1].questions] == [([], 5)]


def test_the_pools_tags_are_offered_and_a_shortage_is_told_at_once(researcher, draft):
    page = researcher.get(f"{DESIGN}/block?block=pairs")
    assert "alpha (2)" in page.text and "“beta” (1)" in researcher.get(f"{DESIGN}/consent").text
    saved = save(
        researcher, page, fake_tags=["source\tbeta", "source: a:b"], real_tags="Scene: 0\nScene: 1"
    )
    assert protocol().blocks[2].fake_tags == {"source": ["beta", "a:b"]}
    assert "needs more fakes: at least 2" in researcher.get(saved.headers["location"]).text
    save(researcher, "/block?block=pairs")
    assert protocol().blocks[2].fake_tags == {"source": ["a:b", "beta"]}
    assert protocol().blocks[2].real_tags == {"Scene": ["0", "1"]}


def test_a_mistake_names_its_field_and_keeps_what_was_typed(researcher, draft):
    before = protocol()
    for page, field, typed, words in [
        ("/block?block=pairs", "count", "many", "“Number of trials” must be a whole number."),
        ("/block?block=intro", "least_seconds", "9000", "“Least reading time” can be at most 600."),
        ("/block?block=pairs", "tags", "no colon", "its name, a colon and its value"),
        ("/recruiting", "completion_code", "A B", "“Completion code”: a code has up to 40"),
        ("/recruiting", "screen completion_code", "A B", "“screen” turns away”: a code has"),
        ("/recruiting", "return_url", "prolific.com", "“Return address”: give a whole address"),
        ("/consent", "language", "German", "“Language”: give a language"),
        ("/words", "score", "<b>{points}", "nothing to put in place of {points}"),
        ("/file", "protocol", "arms: [", "The protocol, line 1"),
    ]:
        reply = save(researcher, page, **{field: typed})
        assert reply.status_code == 422 and words in html.unescape(reply.text), page
        assert typed in "".join(Saving(reply).fields[field]) and "<b>" not in reply.text
    assert protocol() == before


def test_a_stale_tab_is_told_so_and_loses_nothing(researcher, draft):
    stale = researcher.get(f"{DESIGN}/block?block=intro")
    recruiting = researcher.get(f"{DESIGN}/recruiting")
    save(researcher, "/recruiting", completion_code="NEW")
    assert save(researcher, recruiting).status_code == 409
    save(researcher, "/words", agree="Ja")
    assert submit(researcher, stale, "/remove").status_code == 409
    refused = save(researcher, stale, text="Mine")
    assert "in another tab" in refused.text and protocol().blocks[0].text == "Hello"
    save(researcher, refused)
    assert (protocol().blocks[0].text, protocol().words) == ("Mine", {"agree": "Ja"})


def test_a_frozen_study_is_read_only_except_for_recruiting_and_codes(researcher, visitor):
    study = make_study(blocks=[SCREEN, PAIRS])
    assert "needs more" in save(researcher, "/block?block=pairs", count="9").text
    early = researcher.get(f"{DESIGN}/block?block=pairs")
    player = Player(visitor, study)
    assert save(researcher, early, count="1").status_code == 409
    for page in (
        "/block?block=pairs",
        "/arm?arm=reveal",
        "/consent",
        "/words",
        "/file",
        "/pictures",
    ):
        text = researcher.get(DESIGN + page).text
        assert "is frozen" in text and 'class="primary"' not in text
    save(researcher, "/recruiting", wanted_completions="5", **{"screen completion_code": "OUT1"})
    assert "OUT1" in player.submit(q0="no")
    assert "OUT1" not in researcher.get(f"{DESIGN}/protocol.yaml").text
    assert "OUT1" in researcher.get(f"{DESIGN}/protocol.yaml?codes=1").text


def test_a_picture_goes_from_an_upload_into_a_text_and_travels_with_the_file(researcher, draft):
    def upload(content):
        return researcher.post(
            f"{DESIGN}/pictures", files={"files": ("рука\u202f(1).png", content)}
        )

    before = stored_files()
    assert "рука\u202f(1).png: " in upload(b"not a picture").text
    for seed in (1, 1, 2):
        upload(encoded(blotches(seed)))
    line = "![Say what it shows](рука%E2%80%AF%281%29.png)"
    assert line in researcher.get(f"{DESIGN}/pictures").text
    researcher.post(f"{DESIGN}/pictures/remove", params={"name": "рука\u202f(1)-2.png"})
    save(researcher, "/block?block=intro", text=line)
    ((key,),) = sql("SELECT key FROM page_pictures")
    assert key in researcher.get(f"{DESIGN}/block?block=intro").text
    assert len(stored_files()) == len(before) + 1

    archive = researcher.get(f"{DESIGN}/protocol.zip").content
    sent = {"data": {"title": "Theirs", "template": "file"}, "files": {"files": ("p.zip", archive)}}
    assert researcher.post("/research/studies/new", **sent).status_code == 303
    assert sql("SELECT name FROM page_pictures") == [("рука\u202f(1).png",)] * 2
    text = zipfile.ZipFile(io.BytesIO(archive)).read("protocol.yaml").decode()
    from_notepad = text.replace("count: 2", "count: 1").replace("\n", "\r\n").encode("utf-16")
    save(researcher, "/recruiting", **{"screen completion_code": "KEPT"})
    researcher.post(f"{DESIGN}/file/upload", files={"files": ("p.txt", from_notepad)})
    assert (protocol().blocks[1].completion_code, protocol().blocks[2].count) == ("KEPT", 1)


def test_only_a_preview_can_skip_a_block(researcher, visitor):
    study = make_study(blocks=[PAIRS, INTRO, SCREEN, PAIRS | {"name": "more", "count": 1}])
    researcher.post("/research/studies/test/preview")
    for name in ("pairs", "intro", "screen", "more"):
        researcher.post("/s/test/pairs")
        page = researcher.get("/s/test/play")
        assert f"Skip “{name}”" in page.text
        submit(researcher, page, "/play", skip="true")
    assert "Thank you" in researcher.get("/s/test/results").text
    player = Player(visitor, study)
    visitor.post("/s/test/play", data={"version": "0", "skip": "true"})
    assert "Skip “" not in player.page() and len(player.play(2)) == 2

"""Real and generated pictures: their layouts, tags and copies, and the commands that add them."""

import json

import cv2
import pytest

from app.ground.errors import UserError
from app.stimuli.labels import by_folder
from tests.helpers import (
    Player,
    blotches,
    bundled,
    encoded,
    make_study,
    run_here,
    sql,
    written,
    zipped,
)

HOME = "/research/studies/test"
SHORT = """
picture_side: 480
arms: [{name: all, blocks: [pictures]}]
blocks: [{name: pictures, type: trials, task: single, count: 2, advice: %s}]
"""


def picture(seed, **options):
    return encoded(blotches(seed, (96, 72), **options))


@pytest.fixture
def upload(researcher, work):
    make_study(erased=0, real=0, opened=False, count=1)

    def send(files):
        reply = researcher.post(f"{HOME}/pools/upload", files={"files": ("a.zip", zipped(files))})
        work()
        return reply

    return send


def stimuli():
    return {row.name: (row.kind, row.tags) for row in sql("SELECT * FROM stimuli")}


def notes():
    return dict(sql("SELECT name, note FROM build_items WHERE outcome <> 'added'"))


@pytest.mark.parametrize(
    ("names", "around", "filed"),
    [
        ("set/REAL/coco/1 set/Fake/Флукс/x/1", "", [("real", "coco"), ("generated", "Флукс")]),
        ("real/real/1 real/fake/1", "", [("real", None), ("generated", None)]),
        ("human/1 AI-generated/1", "", [("real", None), ("generated", None)]),
        ("ai/0_real/1 ai/1_fake/1", "", [("real", None), ("generated", None)]),
        ("flux/1 sdxl/1", "fakes", [("generated", "flux"), ("generated", "sdxl")]),
        ("ai/1 ai/2", "photos", []),
    ],
)
def test_folders_give_labels_and_sources(names, around, filed):
    assert list(by_folder(names.split(), around).values()) == filed


def test_an_upload_of_folders_is_recognised_and_its_sources_are_shown(upload, researcher):
    files = {"s/Real/Pier.png": picture(1), "s/fake/<б>/pier__2.png": picture(2)}
    upload(files | {"s/loose.png": picture(3)})
    assert stimuli() == {
        "s/Real/Pier.png": ("real", {"scene": "pier"}),
        "s/fake/<б>/pier__2.png": ("generated", {"scene": "pier", "source": "<б>"}),
    }
    assert notes() == {"s/loose.png": "It is in neither real/ nor fake/."}
    assert "&lt;б&gt;" in researcher.get(f"{HOME}/pools").text
    for value, is_listed in (("<б>", True), ("other", False)):
        page = researcher.get(f"{HOME}/pools/generated", params={"tag": "source", "value": value})
        assert ("96×72 PNG" in page.text) == is_listed


@pytest.mark.parametrize(
    ("column", "real", "fake"), [("Label", "Human", "AI"), ("is_fake", 0, 1), ("real", "yes", "no")]
)
def test_a_manifest_gives_labels_and_its_other_columns_are_tags(upload, column, real, fake):
    manifest = f"Filename;{column};Hair colour;License\n1.png;{real};red;CC0\n2.png;{fake};;\n3.png"
    upload({f"{n}.png": picture(n) for n in (1, 2, 3)} | {"manifest.csv": manifest})
    assert stimuli() == {
        "1.png": ("real", {"scene": "1", "hair_colour": "red"}),
        "2.png": ("generated", {"scene": "2"}),
    }
    assert sql("SELECT licence FROM stimuli WHERE kind = 'real'") == [("CC0",)]
    assert notes() == {"3.png": "It has no label."}


@pytest.mark.parametrize(("label", "words"), [(1, "could mean real or fake"), ("dog", "neither")])
def test_an_unclear_label_is_not_guessed(upload, label, words):
    reply = upload({"1.png": picture(1), "manifest.csv": f"file,label\n1.png,{label}"})
    assert "line 2" in reply.text and words in reply.text and not stimuli()


def test_a_fake_may_resemble_its_photo_but_no_picture_has_both_labels(upload):
    photo = bundled("coffee")
    remade = cv2.bilateralFilter(photo, 9, 40, 5)
    small = encoded(cv2.resize(photo, (300, 200), interpolation=cv2.INTER_AREA), "JPEG")
    upload(
        {
            "real/cup.png": encoded(photo),
            "real/cup_again.jpg": small,
            "fake/a/cup__1.png": encoded(remade),
            "fake/b/cup__1.png": encoded(cv2.GaussianBlur(remade, (0, 0), 1)),
            "fake/a/cup__2.bmp": encoded(photo, "BMP"),
            "fake/a/other.jpg": encoded(photo, "JPEG"),
            "real/both.png": picture(1),
            "fake/a/both.png": picture(1),
        }
    )
    assert set(stimuli()) == {"real/cup.png", "fake/a/cup__1.png", "fake/b/cup__1.png"}
    why = notes()
    assert "already in the real pool" in why["real/cup_again.jpg"]
    assert all("labels is wrong" in why[f"fake/a/{name}"] for name in ("cup__2.bmp", "other.jpg"))
    assert why["real/both.png"] == why["fake/a/both.png"] and "same file" in why["real/both.png"]


def test_sources_freeze_with_the_first_participant(upload, researcher, visitor):
    upload({"real/1.png": picture(1), "fake/a/2.png": picture(2)})
    researcher.post(f"{HOME}/open")
    assert visitor.post("/s/test").status_code == 303
    upload({"fake/a/3.png": picture(3), "fake/b/4.png": picture(4)})
    assert "fake/a/3.png" in stimuli() and "sources are frozen" in notes()["fake/b/4.png"]


def test_a_study_never_opens_on_a_check_of_other_pools(researcher, work):
    make_study(erased=0, generated=10, real=11, opened=False, sizes=((96, 72),))
    researcher.post(f"{HOME}/pools/pictures/{sql('SELECT max(id) FROM stimuli')[0][0]}/retire")
    assert "not been checked as they are now" in researcher.post(f"{HOME}/open").text
    work()
    assert "differ in sharpness" in researcher.post(f"{HOME}/open").text


@pytest.fixture
def fill(empty_site, tmp_path):
    def run(study, *options, seed=0, count=1, fake_size=(96, 72)):
        files = {f"real/{n}.png": picture(seed + n) for n in range(count)}
        for n in range(count):
            files[f"fake/{n}.png"] = encoded(blotches(seed + 50 + n, fake_size))
        folder = written(tmp_path / str(seed), files)
        return run_here("stimuli", "import", folder, "--study", study, *options)

    return run


@pytest.fixture
def short_template(monkeypatch):
    from app.studies.protocol_file import read

    monkeypatch.setattr("deepangel.pool_filling.template", lambda _: read(SHORT % "false", "short"))


def studies():
    counts = "SELECT title, state, count(*) FROM studies JOIN stimuli ON study_id = studies.id"
    return {title: (state, count) for title, state, count in sql(f"{counts} GROUP BY 1, 2")}


def test_a_pool_too_small_for_the_template_says_what_to_do(fill):
    output = fill("Мой пилот").output
    assert "at least 20" in output and "--name 'Мой пилот' --replace" in output
    assert sql("SELECT protocol #>> '{blocks,1,task}', state FROM studies") == [("single", "draft")]


def test_studies_stay_apart_and_a_draft_never_feeds_an_open_one(fill, short_template):
    fill("Пилот")
    fill("Основное исследование", "--draft", seed=1)
    fill("Основное исследование", seed=2)
    for seed in (3, 4):
        fill("new", seed=seed)
    with pytest.raises(UserError, match="is open"):
        fill("пилот", "--draft", seed=5)
    assert studies() == {
        "Пилот": ("open", 2),
        "Основное исследование": ("draft", 4),
        "new": ("open", 4),
    }


def test_a_draft_from_the_browser_is_not_opened_by_filling_it(fill, researcher):
    researcher.post("/research/studies/new", data={"title": "Mine"})
    assert "It is a draft" in fill("Mine").output and studies() == {"Mine": ("draft", 2)}


def test_a_failed_pool_check_leaves_a_draft_and_says_what_to_do(fill, short_template):
    output = fill("Pilot", count=10, fake_size=(72, 72)).output
    assert "differ in shape" in output and "study open pilot --despite-pool-check" in output
    with pytest.raises(UserError, match="check has failed"):
        run_here("study", "open", "pilot")
    assert studies() == {"Pilot": ("draft", 20)}
    assert "It is open" in run_here("study", "open", "pilot", "--despite-pool-check").output


@pytest.mark.parametrize("by_worker", [True, False])
def test_pictures_are_scored_once_the_protocol_has_advice(visitor, work, tmp_path, by_worker):
    study = make_study(erased=0, generated=1, real=1, opened=False)
    written(tmp_path, {"p.yaml": (SHORT % "true").encode()})
    run_here("study", "create", tmp_path / "p.yaml", "--name", "Test", "--replace")
    assert not any(row.detector_chances for row in sql("SELECT * FROM stimuli"))
    if by_worker:
        work()
    else:
        assert "It is open" in run_here("study", "open", "Test").output
        assert Player(visitor, study).pairs()
    for row in sql("SELECT * FROM stimuli"):
        assert row.detector_chances.keys() == {"generated", "erased"}
        assert all(0 <= chance <= 1 for chance in row.detector_chances.values())
    assert sql("SELECT pool_version FROM studies")[0][0] > study.pool_version


def test_coco_photos_that_are_missing_are_counted(empty_site, tmp_path):
    images = [{"file_name": f"{n}.png", "license": 1, "flickr_url": "f"} for n in range(3)]
    index = {"licenses": [{"id": 1, "name": "CC", "url": "by"}], "images": images}
    files = {"coco/instances_val2017.json": json.dumps(index).encode()}
    written(tmp_path, files | {"coco/val2017/0.png": picture(0), "fake/1.png": picture(1)})
    output = run_here("stimuli", "import", tmp_path / "fake", "--real", tmp_path / "coco").output
    assert "2 of the 3 photos in COCO's index" in output and len(stimuli()) == 2

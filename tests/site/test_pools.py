"""Filling pools from uploads, pairs and COCO."""

import json
import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest
from sqlalchemy import select

from app.ground.database import transaction
from app.ground.errors import Unavailable, UserError
from app.tables.stimuli import BuildItem
from tests.helpers import (
    blotches,
    bundled,
    encoded,
    make_study,
    pixels_of,
    sql,
    stored_files,
    with_patch,
    zipped,
)
from workers.pools import building, coco, probe
from workers.pools.measures import refuse_unrelated

POOLS = "/research/studies/test/pools"


@pytest.fixture
def upload(researcher):
    make_study(erased=0, real=0, opened=False)

    def send(files, as_zip=True, **fields):
        if as_zip:
            files = {"photos.zip": zipped(files)}
        parts = [("files", item) for item in files.items()]
        return researcher.post(f"{POOLS}/upload", files=parts, data=fields)

    return send


def outcomes():
    return dict(sql("SELECT name, outcome FROM build_items"))


def test_a_zip_is_split_erased_and_measured(upload, researcher, work):
    coffee = bundled("coffee")
    upload(
        {
            "a/coffee.png": encoded(coffee),
            "b/COPY.JPG": encoded(cv2.resize(coffee, (450, 300)), "JPEG", quality=60),
            "plain.png": encoded(blotches(1)),
            "../broken.jpg": b"no picture",
            "c/broken.jpg": b"no picture",
            "__MACOSX/._plain.png": b"junk",
        },
        object="spoon",
    )
    work()
    assert outcomes() == {
        "a/coffee.png": "added",
        "b/COPY.JPG": "duplicate",
        "plain.png": "added",
        "c/broken.jpg": "failed",
        "../broken.jpg": "failed",
    }
    (erasure,) = sql("SELECT * FROM stimuli WHERE kind = 'erased'")
    assert (erasure.object_class, erasure.objects_removed) == ("spoon", 1)
    assert 0.01 < erasure.mask_share < 0.2 and 2 < erasure.delentropy < 8
    assert erasure.segmenter.startswith("builtin@") and erasure.inpainter.startswith("builtin@")
    assert "not a picture" in researcher.get(POOLS).text
    held = sql("SELECT picture_key FROM renditions UNION SELECT original_key FROM renditions")
    assert {file.name for file in stored_files()} == {row[0] for row in held} - {None}


def test_ready_made_pairs_keep_their_facts_and_stay_out_of_the_other_pool(upload, work):
    photos = [blotches(seed) for seed in range(3)]
    files = {f"set/o/{n}.png": encoded(photo) for n, photo in enumerate(photos)}
    files |= {"set/e/0.png": encoded(with_patch(photos[0])[0]), "set/e/1.png": encoded(photos[1])}
    files["set/Manifest.csv"] = (
        "File;Erased;Object;Rating;Objects removed;Set\no/0.png;e/0.png;Dog;2;3;A\n"
        "o/1.png;e/1.png;cat;9;0\no/2.png;e/2.png;cat;1;1\n"
    )
    upload(files, use="pairs")
    upload(
        {"small.jpg": encoded(cv2.resize(photos[0], (200, 150)), "JPEG")}, as_zip=False, use="real"
    )
    work()
    facts = sql("SELECT kind, object_class, rating, objects_removed FROM stimuli ORDER BY id")
    assert facts == [("erased", "dog", 2, 3), ("control", "cat", None, 0)]
    assert sql("SELECT tags FROM stimuli WHERE kind = 'erased'") == [({"set": "A"},)]
    assert outcomes() | {"e/2.png": "failed", "small.jpg": "duplicate"} == outcomes()


def test_the_releases_pairs_are_not_joined_to_its_tables(upload, work):
    photo = blotches(1)
    files = {"0030_a.png": encoded(photo), "0030_b.png": encoded(with_patch(photo)[0])}
    upload(files | {"subjective_quality_ranking.csv": "image_id,rating\n30,1\n"}, use="pairs")
    work()
    assert sql("SELECT kind, rating FROM stimuli") == [("erased", None)]


def test_unrelated_pairs_and_lone_files_stay_out_and_are_named(upload, researcher, work):
    files = {"1_a.png": bundled("cat"), "1_b.png": bundled("coffee"), "2_a.png": blotches(1)}
    files = {name: encoded(picture) for name, picture in files.items()}
    upload(files | {"notes.txt": b"Hello"}, use="pairs")
    work()
    assert outcomes() == {"1_b.png": "failed", "2_a.png": "skipped", "notes.txt": "skipped"}
    page = researcher.get(POOLS).text
    assert (
        "1_b.png: It has next to nothing in common" in page and "2_a.png: It has no partner" in page
    )
    refusal = upload({"2_a.png": files["2_a.png"]}, use="pairs")
    assert refusal.status_code == 400 and "2_a.png: It has no partner" in refusal.text


@pytest.mark.parametrize("plain", [False, True])
def test_an_erasure_of_most_of_a_photo_is_still_its_erasure(plain):
    photo, hole = bundled("coffee").copy(), np.s_[20:, 25:-25]
    if plain:
        hole = np.s_[50:, 150:450]
        photo[:50] = photo[:, :150] = photo[:, 450:] = 255
    erased = photo.copy()
    erased[hole] = 128
    refuse_unrelated(photo, pixels_of(encoded(cv2.resize(erased, (400, 266)), "JPEG")))
    with pytest.raises(UserError, match="in common"):
        refuse_unrelated(bundled("coffee"), bundled("coffee")[:, ::-1])


def test_the_plans_and_facts_of_earlier_builds_are_read_and_kept_as_they_were(upload):
    upload({"1.png": encoded(blotches(1))})
    plan = {"picked": [0], "class": "dog", "classes": ["dog"], "after": [], "segmenter": "s"}
    sql("UPDATE build_items SET plan = CAST(:plan AS jsonb), facts = '{}'", plan=json.dumps(plan))
    with transaction() as db:
        item = db.scalars(select(BuildItem)).one()
    assert (item.plan.object_class, item.facts.rating) == ("dog", None)
    assert item.plan.model_dump() == plan


def test_a_build_that_stops_resumes_where_it_was(upload, researcher, work, monkeypatch):
    upload({f"{seed}.png": encoded(blotches(seed)) for seed in range(3)}, use="real")
    real = building.Work.real

    def real_until_the_second(self):
        if self.item.name == "1.png":
            raise Unavailable("The disk is full.")
        real(self)

    with monkeypatch.context() as patch:
        patch.setattr(building.Work, "real", real_until_the_second)
        work()
    assert "The disk is full." in researcher.get(POOLS).text
    researcher.post(f"{POOLS}/builds/{sql('SELECT id FROM builds')[0].id}/resume")
    work()
    assert list(outcomes().values()) == ["added"] * 3


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"PK", "not a ZIP"), (None, "unpacks to too much")],
    ids=["broken", "bomb"],
)
def test_bad_archives_are_refused(upload, content, words):
    content = content or zipped({"a.jpg": bytes(150_000_000)})
    assert words in upload({"photos.zip": content}, as_zip=False).text
    assert sql("SELECT * FROM builds") == []


@pytest.mark.parametrize("downloaded", [False, True])
def test_coco_keeps_credits_and_never_edits_a_no_derivatives_photo(
    researcher, work, configure, tmp_path, downloaded
):
    licences = [
        {
            "id": 3,
            "name": "No derivatives",
            "url": "http://creativecommons.org/licenses/by-nc-nd/2.0/",
        }
    ]
    images = [
        {"file_name": f"{n}.png", "license": 3, "flickr_url": f"http://example.org/{n}"}
        for n in ("coffee", "cat")
    ]
    index = json.dumps({"licenses": licences, "images": images})
    for folder in ("val2017", "annotations"):
        (tmp_path / folder).mkdir()
    for name in ("coffee", "cat"):
        (tmp_path / f"val2017/{name}.png").write_bytes(encoded(bundled(name)))
    (tmp_path / "annotations/instances_val2017.json").write_text(index)
    archive = zipped({"annotations/instances_val2017.json": index})
    (tmp_path / "annotations/annotations_trainval2017.zip").write_bytes(archive)
    make_study(erased=0, real=0, opened=False)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        configure(
            coco_url=f"http://127.0.0.1:{server.server_port}",
            coco_dir="" if downloaded else tmp_path,
        )
        researcher.post(f"{POOLS}/coco", data={"count": 5, "use": "split"})
        work()
        server.shutdown()
    assert sql("SELECT kind, licence FROM stimuli") == [("real", "No derivatives")] * 2
    assert "http://example.org/cat" in researcher.get("/s/test/credits").text


def test_the_pool_check_notices_pools_of_different_origin(researcher):
    list(probe.check_pools(make_study(erased=12, real=12).id))
    assert "The pools differ in content" in researcher.get(POOLS).text


def test_cocos_index_is_downloaded_a_turn_at_a_time(configure, tmp_path):
    content = os.urandom(300_000)
    archive = zipped({f"annotations/{coco.INDEX}": content})

    class WithRanges(SimpleHTTPRequestHandler):
        def do_GET(self):
            rest = archive[int(self.headers["range"][6:-1]) :]
            self.send_response(206 if rest else 416)
            self.end_headers()
            self.wfile.write(rest)

    with ThreadingHTTPServer(("127.0.0.1", 0), WithRanges) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        configure(coco_url=f"http://127.0.0.1:{server.server_port}", data_dir=tmp_path)
        turns = next(turn for turn in range(1, 100) if coco.download_index(until=0))
        server.shutdown()
    assert turns > 2 and (tmp_path / "coco" / coco.INDEX).read_bytes() == content

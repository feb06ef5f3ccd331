import csv
import io

from tests.forensics.test_detectors import labelled_files
from tests.helpers import (
    Player,
    blotches,
    encoded,
    make_study,
    send_photo,
    sql,
    stored_files,
    zipped,
)

HOME = "/admin/forensics"


def upload(admin, files, path="/upload", **fields):
    reply = admin.post(HOME + path, files=[("files", pair) for pair in files.items()], data=fields)
    assert reply.status_code == 303, reply.text
    return reply.headers["location"]


def test_every_file_of_a_scan_is_accounted_for_and_a_tiny_one_gets_no_verdict(admin, work):
    files = {"no ending": encoded(blotches(1, (159, 159)), "JPEG"), "notes.txt": b"BMW"}
    listing = upload(admin, {"all.zip": zipped(files | {".DS_Store": b"x"})})
    work()
    tiny, notes = csv.DictReader(io.StringIO(admin.get(f"{HOME}/history.csv").text))
    assert (tiny["file"], tiny["verdict"], tiny["generated"]) == (
        "no ending",
        "too small to judge",
        "",
    )
    assert notes["file"] == "notes.txt" and notes["problem"] in admin.get(listing).text
    page = admin.get(f"{HOME}/pictures/{sql('SELECT min(id) FROM scanned_pictures')[0].min}").text
    assert "Too small to judge" in page and "that it was generated" not in page


def test_uploads_are_scored_after_visitors_and_can_be_searched_exported_and_deleted(
    admin, visitor, work
):
    files = {
        "=1+1<b>.png": encoded(blotches(1)),
        "100%.jpg": encoded(blotches(2), "JPEG"),
        "bad.png": b"x",
    }
    listing = upload(admin, files)
    photo = send_photo(visitor, encoded(blotches(3)))
    work()
    assert sql("SELECT kind FROM jobs ORDER BY finished_at")[0].kind == "outline"
    visitor.delete(photo)

    page = admin.get(listing).text
    assert "=1+1&lt;b&gt;.png" in page and "not a picture" in page and "data-live" not in page
    assert "=1+1" not in admin.get(HOME, params={"q": "%"}).text
    rows = list(csv.DictReader(io.StringIO(admin.get(f"{HOME}/history.csv").text)))
    assert "not a picture" in rows.pop()["problem"]
    assert [row["file"] for row in rows] == ["100%.jpg", "'=1+1<b>.png"]
    assert all(0 < float(row["generated"]) < 1 and row["spec"] for row in rows)

    first = f"{HOME}/pictures/{sql('SELECT min(id) FROM scanned_pictures')[0].min}"
    assert "wrongly called likely generated" in admin.get(first).text
    for view in ("preview", "generated_map", "erased_map", "spectrum"):
        assert admin.get(f"{first}/{view}").status_code == 200
    searched = admin.get(f"{listing}&q=100").text
    assert "whole upload of 3 pictures" in searched and "That includes 2 that" in searched
    admin.post(f"{HOME}/scans/{listing.split('=')[1]}/delete")
    assert stored_files() == []


def test_two_and_two_examples_calibrate_and_that_can_be_undone(admin, work):
    def chance():
        upload(admin, {"one.png": encoded(blotches(7, (160, 160)))})
        work()
        return sql("SELECT reading FROM scanned_pictures ORDER BY id DESC")[0].reading["generated"]

    before = chance()
    scan = upload(admin, {"set.zip": zipped(labelled_files(2))}, "/sets/upload", title="Ours")
    assert admin.post(f"{scan}/calibrate").status_code == 409
    work()
    report = admin.get(scan).text
    assert "AUC in %, laundered" in report and "grid (generated)" in report
    assert "auc_low" in admin.get(f"{scan}/results.csv").text

    detectors = admin.post(f"{scan}/calibrate", follow_redirects=True).text
    assert "has not been measured" in detectors and "grid (generated)" in detectors
    assert chance() != before
    assert admin.post(f"{scan}/calibrate").status_code == 303  # from a second tab
    admin.post(f"{HOME}/calibrations/{sql('SELECT id FROM calibrations')[0].id}/undo")
    assert chance() == before


def test_detectors_play_single_generated_pictures_too(admin, visitor, work):
    study = make_study(erased=0, generated=1, real=1, task="single", count=2)
    Player(visitor, study).play(2, right=lambda _: True)
    scan = admin.post(f"{HOME}/studies", data={"study": study.slug}).headers["location"]
    work()
    assert (
        "Over 2 trials, people were right 100% of the time, and the detector “dinov2”"
        in admin.get(scan).text
    )
    assert "nothing to map" in admin.get("/research/studies/test/spirits").text


def test_detectors_play_the_pairs_that_people_judged(admin, visitor, new_client, work):
    study = make_study(erased=2, real=2, count=2, repeats="never")
    assert admin.post(f"{HOME}/studies", data={"study": study.slug}).status_code == 409
    Player(visitor, study).play(2, right=lambda number: number == 1)
    scan = admin.post(f"{HOME}/studies", data={"study": study.slug}).headers["location"]
    work()
    assert "Over 2 trials, people were right 50%" in admin.get(scan).text
    rows = list(csv.DictReader(io.StringIO(admin.get(f"{scan}/results.csv").text)))
    assert [(row["position"], row["people"]) for row in rows] == [("1", "1.0"), ("2", "0.0")]
    assert {float(row["localiser"]) for row in rows} <= {0, 1}

    Player(new_client(), study).play(1, right=lambda _: True)
    visitor.post(f"/s/{study.slug}/leave")
    assert admin.get(f"{scan}/results.csv").status_code == 404
    work()
    assert "people were right 100%" in admin.get(scan).text

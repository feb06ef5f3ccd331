import pandas as pd
import pytest

from app.ground.errors import UserError
from tests.helpers import (
    blotches,
    encoded,
    erased_photo,
    make_study,
    run_here,
    send_photo,
    sql,
    stored_files,
    written,
    zipped,
)
from workers.catalogue import ENCODER
from workers.choosing import choose
from workers.embed import encoders, lab
from workers.jobs import lab as lab_job

PALE = {f"<i>{seed}.jpg": encoded(blotches(seed) // 4 + 190, "JPEG") for seed in range(10)}
DARK = {f"{seed}.png": encoded(blotches(seed + 50) // 4) for seed in range(10)}


@pytest.fixture
def quick_encoder(tiny_clip, monkeypatch):
    encoder = choose(ENCODER, str(tiny_clip))
    monkeypatch.setattr(lab_job, "choose", lambda *_: encoder)


def test_the_command_reports_and_a_second_run_embeds_nothing(tmp_path, tiny_clip, monkeypatch):
    extra = {"bad.png": b"x", "again.png": DARK["0.png"]}
    sets = written(tmp_path / "pale", PALE), written(tmp_path / "dark", DARK | extra)
    line = "lab", *sets, "--out", tmp_path, "--encoder", tiny_clip, "--plot-only"
    assert (
        "clearly separate, best along PC1" in run_here(*line, "--place", sets[1] / "1.png").stdout
    )
    report = (tmp_path / "report.html").read_text()
    assert tiny_clip.name in report and "2 files left out" in report and "1.png is at" in report
    assert "<i>" not in report
    first = pd.read_csv(tmp_path / "separation.csv")
    monkeypatch.setattr(encoders.Network, "vectors", None)
    run_here(*line)
    assert pd.read_csv(tmp_path / "separation.csv").equals(first)
    with pytest.raises(UserError, match="A set needs 10"):
        run_here("lab", sets[0], written(tmp_path / "few", extra), "--out", tmp_path / "other")


def test_a_report_is_made_on_the_queue_and_visitors_do_not_wait_for_it(
    researcher, visitor, work, quick_encoder, briefly, monkeypatch
):
    files = {
        "first": ("a.zip", zipped(PALE)),
        "second": ("b.zip", zipped(DARK | {"read me": b"x"})),
    }
    titles = {"first_title": "$Pale$", "second_title": "_Dark"}
    page = researcher.post("/research/lab/upload", files=files, data=titles).headers["location"]
    photos, described = [], lab.described

    def visitor_arrives(pictures):
        photos.append(send_photo(visitor, encoded(blotches(1))))
        return described(pictures)

    monkeypatch.setattr(lab, "described", visitor_arrives)
    work()
    assert sql("SELECT kind, state FROM jobs ORDER BY finished_at") == [
        ("outline", "done"),
        ("lab", "done"),
    ]
    researcher.post(f"{page}/upload", files={"picture": ("new.png", DARK["3.png"])})
    work()
    report = researcher.get(f"{page}/report.html").text
    assert all(
        part in report
        for part in (
            "Robustness",
            "by patch, J = 6",
            "Inversion",
            "new.png is at",
            "_Dark/read me: It is not a picture",
        )
    )
    assert "Scattering, ensemble" in researcher.get(f"{page}/inversion.csv").text

    visitor.delete(photos[0])
    researcher.post(f"{page}/delete")
    assert stored_files() == [] and sql("SELECT * FROM lab_features") == []


def test_a_withdrawn_share_takes_the_reports_that_show_it_along(admin, visitor, work):
    study, photo = make_study(erased=1, generated=9, real=10), erased_photo(visitor, work)
    visitor.post(f"{photo}/share", json={"may_show_original": False, "may_train": False})
    sql("UPDATE stimuli SET share_id = (SELECT id FROM shares) WHERE name = 'e0'")
    page = admin.post("/research/lab/study", data={"study": study.slug}).headers["location"]
    assert len(sql("SELECT * FROM lab_pictures")) == 20
    visitor.delete(photo)
    assert "withdrew" in admin.get(page).text and sql("SELECT * FROM lab_pictures") == []

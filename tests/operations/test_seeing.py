import json
import logging

from redis import Redis

from app.ground.logs import Lines
from app.ground.settings import settings
from app.operations import checks
from tests.helpers import (
    Player,
    api_token,
    blotches,
    encoded,
    make_study,
    run_here,
    send_photo,
    sql,
)


def test_without_redis_the_site_is_ready_and_people_play(visitor, monkeypatch, tmp_path):
    monkeypatch.setattr(checks, "redis", lambda: Redis(unix_socket_path=str(tmp_path / "none")))
    reply = visitor.get("/readyz")
    assert reply.status_code == 200 and reply.json()["queue"] is False
    assert len(Player(visitor, make_study()).play(2)) == 2


def test_a_failing_store_is_reported_and_accepts_no_photo(visitor):
    media = settings().data_dir / "media"
    assert visitor.get("/readyz").status_code == 200
    aside = media.rename(media.with_name("aside"))
    media.touch()
    try:
        sent = visitor.post("/api/v1/photos", files={"photo": ("p", encoded(blotches(1)))})
        ready, doctor = visitor.get("/readyz"), run_here("doctor")
    finally:
        media.unlink()
        aside.rename(media)
    assert (sent.status_code, ready.status_code, sql("SELECT * FROM jobs")) == (503, 503, [])
    assert doctor.exit_code == 1 and "FAILED storage" in doctor.stdout
    assert run_here("doctor").exit_code == 0


def test_metrics_show_the_queue_and_name_routes_by_pattern(admin, visitor):
    photo = send_photo(visitor, encoded(blotches(1)))
    visitor.get(photo)
    metrics = visitor.get("/metrics", headers=api_token(admin)).text
    assert 'deepangel_jobs_queued{lane="visitors"} 1.0' in metrics
    assert 'route="/api/v1/photos/{photo_id}",status="200"' in metrics and photo not in metrics


def test_an_admin_tries_a_failed_job_again(admin, visitor, work):
    photo = send_photo(visitor, encoded(blotches(1)))
    ((job,),) = sql(
        "UPDATE jobs SET state = 'failed', error = 'Oops', finished_at = now() RETURNING id"
    )
    page = admin.get("/admin/system").text
    assert "Oops" in page and "Finding the objects" in page
    assert f"Photo {photo.split('/')[-1][:8]}" in page
    assert [admin.post(f"/admin/system/jobs/{job}/retry").status_code for _ in "12"] == [303, 303]
    work()
    assert visitor.get(photo).json()["job"]["state"] == "done"


def test_a_log_line_cannot_be_forged_and_holds_no_exceptions_text():
    secret = "someone@" + "example.org"
    try:
        raise ValueError(secret)
    except ValueError as error:
        details = ValueError, error, error.__traceback__
    record = logging.LogRecord("app", logging.ERROR, "", 0, "Skipped %s", ("a\nb\x1b",), details)
    text, event = Lines(as_json=False).format(record), Lines(as_json=True).format(record)
    assert text.startswith("Skipped a\\nb\\x1b\n") and secret not in text + event
    assert "\n" not in event and json.loads(event)["error"] == "ValueError"

"""Erase with AI through its API and its plain forms."""

import io
import re
import socket

import pytest
from PIL import Image

from app.media.encoding import AI_EDITED
from app.site.housekeeping import do_chores
from tests.helpers import (
    COFFEE,
    DAB,
    blotches,
    bundled,
    encoded,
    erased_photo,
    pixels_of,
    send_photo,
    sql,
    stored_files,
    submit,
)


def test_erase_by_class_then_by_outline_then_undo(visitor, work):
    url = send_photo(visitor, COFFEE.read_bytes(), object="spoon")
    assert visitor.get(url).json()["job"]["place_in_queue"] == 1
    work()
    state = visitor.get(url).json()
    first, mask = (visitor.get(state["result"][name]).content for name in ("png_url", "mask_url"))
    outside = pixels_of(mask) == 0
    assert 0.8 < outside.mean() < 0.99
    assert (pixels_of(first)[outside] == bundled("coffee")[outside]).all()
    assert state["result"]["inpainter"].startswith("builtin@")
    names = {outline["name"]: outline["id"] for outline in state["outlines"]}
    assert "spoon" not in names

    assert visitor.post(f"{url}/erasures", json={"outlines": [names["cup"]]}).status_code == 202
    assert visitor.post(f"{url}/erasures", json=DAB).status_code == 409
    work()
    second = visitor.get(url).json()["result"]
    assert second["steps"] == 2 and second["mask_share"] > state["result"]["mask_share"] + 0.1
    assert visitor.post(f"{url}/undo").json()["outlines"] == state["outlines"]
    assert visitor.get(state["result"]["png_url"]).content == first


def test_a_class_that_is_not_there_offers_those_that_are(visitor, work):
    reply = visitor.post("/erase", files={"photo": COFFEE.open("rb")}, data={"object": "zebra"})
    assert 'http-equiv="refresh"' in visitor.get(reply.headers["location"]).text
    work()
    page = visitor.get(reply.headers["location"]).text
    assert "No zebra here" in page and "Erase every cup" in page


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "empty"), (b"hello", "not a picture"), (COFFEE.read_bytes()[:9000], "incomplete")],
    ids=["empty", "text", "truncated"],
)
def test_a_bad_file_gets_a_plain_message_and_is_not_kept(visitor, content, message):
    reply = visitor.post("/erase", files={"photo": ("a.jpg", content, "image/jpeg")})
    assert reply.status_code == 422 and message in reply.text
    assert stored_files() == []


def test_too_many_bytes_are_refused_before_the_body_is_sent(empty_site):
    with socket.create_connection(("127.0.0.1", int(empty_site.rsplit(":")[-1])), 5) as connection:
        connection.sendall(
            b"POST /api/v1/photos HTTP/1.1\r\nHost: x\r\nContent-Length: 200000000\r\n\r\n"
        )
        assert b" 413 " in connection.recv(100)


def test_a_body_without_a_length_is_cut_off_at_the_limit(visitor):
    headers = {"content-type": "application/json"}
    reply = visitor.post(
        "/api/v1/photos/from-account", content=iter([b" " * 1_100_000]), headers=headers
    )
    assert reply.status_code == 413


def test_no_metadata_is_stored_and_downloads_are_labelled(visitor, work):
    exif = Image.Exif()
    exif[0x010F] = "SECRETCAM"
    exif.get_ifd(0x8825)[18] = "SECRETPLACE"
    content = encoded(blotches(1), "JPEG", exif=exif, comment="SECRETNOTE", xmp=b"<x>SECRETXMP</x>")
    url = send_photo(visitor, content)
    assert not any(b"SECRET" in file.read_bytes() for file in stored_files())
    work()
    visitor.post(f"{url}/erasures", json=DAB)
    work()
    for name in ("erased.png", "erased.jpg"):
        download = visitor.get(f"{url}/files/{name}").content
        assert b"SECRET" not in download
        assert AI_EDITED.encode() in Image.open(io.BytesIO(download)).info["xmp"]


def test_only_its_visitor_can_reach_a_photo(new_client, visitor, admin, work):
    url = erased_photo(visitor, work)
    for other in (new_client(), admin):
        replies = [other.get(url), other.get(f"{url}/files/before.jpg"), other.delete(url)]
        replies += [other.post(f"{url}/undo"), other.post(f"{url}/share", json={})]
        assert {reply.status_code for reply in replies} == {404}
    assert "no-store" in visitor.get(f"{url}/files/before.jpg").headers["cache-control"]


def test_deleting_spares_an_identical_photo_and_leaves_a_usage_row(new_client, work):
    first, second = new_client(), new_client()
    urls = erased_photo(first, work), erased_photo(second, work)
    assert first.delete(urls[0]).status_code == 204
    assert first.get(urls[0]).status_code == 404
    assert second.get(f"{urls[1]}/files/erased.png").status_code == 200
    second.delete(urls[1])
    assert stored_files() == []
    assert (
        sql("SELECT visitor, png_key, outlines, width FROM uploads")
        == [(None, None, None, 320)] * 2
    )


def test_a_photo_deleted_while_it_is_erased_leaves_nothing(visitor, work, eraser, monkeypatch):
    url = send_photo(visitor, COFFEE.read_bytes(), object="spoon")
    erase = eraser.erase
    monkeypatch.setattr(eraser, "erase", lambda *given: (erase(*given), visitor.delete(url))[0])
    work()
    assert stored_files() == []


def test_after_a_day_a_photo_is_deleted_and_its_share_is_not(new_client, visitor, work):
    erased_photo(new_client(), work, seed=1)
    url = erased_photo(visitor, work, seed=2)
    share = visitor.post(f"{url}/share", json={}).json()["id"]
    sql("UPDATE uploads SET created_at = now() - interval '23 hours'")
    do_chores()
    assert len(stored_files()) == 11  # the two masks are one file
    sql("UPDATE uploads SET created_at = now() - interval '25 hours'")
    do_chores()
    assert visitor.get(url).status_code == 404 and len(stored_files()) == 5
    assert visitor.get(f"/gallery/{share}/after.jpg").status_code == 200
    visitor.delete(f"/api/v1/shares/{share}")
    assert stored_files() == []


def test_limits_on_a_visitor_an_address_and_the_queue(new_client, visitor, configure):
    def attempt(client):
        return client.post("/api/v1/photos", files={"photo": ("a", encoded(blotches(1)))})

    configure(uploads_per_visitor_hour=1, uploads_per_address_hour=2)
    assert [attempt(visitor).status_code for _ in range(2)] == [202, 429]
    assert attempt(new_client()).json()["job"]["place_in_queue"] == 2
    assert attempt(new_client()).status_code == 429
    configure(queue_limit=2, uploads_per_address_hour=100)
    busy = attempt(new_client())
    assert busy.status_code == 503 and "busy" in busy.json()["error"]


def erase_again(visitor, work, url, x):
    visitor.post(f"{url}/erasures", json={"strokes": [{"points": [[x, 0.2]], "radius": 0.05}]})
    work()
    return visitor.get(f"{url}/files/erased.png").content


def test_undo_and_redo_go_one_step_a_page_until_a_new_erasure(visitor, work):
    url = erased_photo(visitor, work)
    first, second = (
        visitor.get(f"{url}/files/erased.png").content,
        erase_again(visitor, work, url, 0.2),
    )
    here, files = url.replace("/api/v1/photos", "/erase"), len(stored_files())

    def double_tap(direction):
        page = visitor.get(here)
        assert [submit(visitor, page, direction).status_code for _ in range(2)] == [303, 303]
        return visitor.get(f"{url}/files/erased.png")

    assert double_tap("/undo").content == first
    assert double_tap("/undo").status_code == 404
    assert visitor.get(url).json()["undone"] == 2
    assert double_tap("/redo").content == first
    assert visitor.post(f"{url}/redo").json()["result"]["steps"] == 2
    assert visitor.get(f"{url}/files/erased.png").content == second

    visitor.post(f"{url}/undo")
    assert erase_again(visitor, work, url, 0.8) != second
    assert "nothing to redo" in visitor.post(f"{url}/redo").json()["error"]
    assert len(stored_files()) == files
    visitor.post(f"{url}/undo")
    visitor.delete(url)
    assert stored_files() == []


def test_a_stale_tab_downloads_what_it_shows_and_changes_nothing(visitor, work):
    url = erased_photo(visitor, work)
    shown, here = erase_again(visitor, work, url, 0.2), url.replace("/api/v1/photos", "/erase")
    tab, editing = visitor.get(here), visitor.get(f"{here}?more=1")
    summoning, version = (
        visitor.get(here.replace("erase", "spirits")),
        visitor.get(url).json()["version"],
    )
    download = re.search(r'href="([^"]+)">Download', tab.text)[1]
    state = visitor.post(f"{url}/undo").json()

    replies = [submit(visitor, tab, ending) for ending in ("/share", "/undo", "/redo")]
    replies += [submit(visitor, page, f"/spirits/{state['id']}") for page in (tab, summoning)]
    replies += [submit(visitor, editing, here, object="dog")]
    for route, body in {"erasures": DAB, "undo": {}, "redo": {}, "spirit": {}, "share": {}}.items():
        replies.append(visitor.post(f"{url}/{route}?version={version}", json=body))
    for reply in replies:
        assert reply.status_code == 409 and "has changed since" in reply.text, reply.url
    assert visitor.get(url).json() == state

    assert visitor.get(download).content == shown
    erase_again(visitor, work, url, 0.8)
    assert "That page was out of date" in visitor.get(download).text


def test_a_sample_erases_the_object_that_is_asked_for(visitor):
    for fields in ({"object": "cup"}, {}):
        visitor.post("/api/v1/photos", data={"sample": "coffee"} | fields).raise_for_status()
    assert sql("SELECT object_class FROM erasures ORDER BY id") == [("cup",), ("spoon",)]
    both = visitor.post("/api/v1/photos", data={"sample": "coffee"}, files={"photo": b"x"})
    assert "not both" in both.json()["error"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"object": "x" * 41}, "Object can have at most 40 characters."),
        ({"outlines": ["a"]}, "Outlines must be a whole number."),
        ({"strokes": [{"points": [], "radius": 0.1}]}, "Strokes points cannot be empty."),
        ({"strokes": [{"points": [[0, 0]], "radius": 2}]}, "Strokes radius can be at most 0.25."),
        ({"colour": 1}, "Colour is not something that we know."),
        ({}, "Choose an object, an outline or a painted region to erase."),
    ],
)
def test_a_request_that_cannot_be_read_is_refused_in_plain_words(visitor, body, words):
    assert visitor.post(f"/api/v1/photos/{'0' * 32}/erasures", json=body).json()["error"] == words

"""A double tap, a reload or a lost reply performs an action once, and gives its normal reply."""

import re
import socket
import subprocess
import sys
from uuid import uuid4

import numpy as np
import pytest
from fastapi import Request
from hypothesis import given
from hypothesis import strategies as st

from app.ground.database import transaction
from app.security import replies
from app.web import once
from app.web.form_keys import with_keys
from tests.conftest import PASSWORD
from tests.helpers import Player, at_once, blotches, encoded, form_on, make_study, sql, submit


def count(table):
    return sql(f"SELECT count(*) FROM {table}")[0][0]


def token_on(page):
    return re.search(r'id="new-token">([\w-]+)', page.text)[1]


def api_tokens():
    return [row.name for row in sql("SELECT name FROM credentials WHERE kind = 'api' ORDER BY 1")]


@pytest.mark.parametrize(
    ("tag", "keyed"),
    [
        ('<form method="post">', '<form method="post" action="?page=2&amp;once=KEY">'),
        ("<form\n action='/a#b' method=POST>", '<form\n method=POST action="/a?once=KEY#b">'),
        (
            '<button formaction="/a?b=1&amp;c=2">',
            '<button formaction="/a?b=1&amp;c=2&amp;once=KEY">',
        ),
        ('<form action="/search">', '<form action="/search">'),
    ],
)
def test_every_form_that_posts_gets_a_key(tag, keyed):
    request = Request({"type": "http", "path": "/", "query_string": b"page=2", "headers": []})
    assert re.sub(r"once=[\w-]{32}", "once=KEY", with_keys(request, tag)) == keyed


def test_copies_at_once_and_later_all_show_the_one_token(researcher):
    page = researcher.get("/research/tokens")
    copies = at_once(*[lambda: submit(researcher, page, "/tokens", name="Пилот")] * 6)
    copies.append(submit(researcher, page, "/tokens", name="Пилот"))
    (token,) = {token_on(copy) for copy in copies}
    assert api_tokens() == ["Пилот"]
    assert len(sql("SELECT * FROM actions WHERE what LIKE '%token%'")) == 1
    assert all(token.encode() not in row[0] for row in sql("SELECT sealed_reply FROM sent_forms"))


def test_copies_that_reach_two_processes_at_once_make_one_token(researcher):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, fd = listener.getsockname()[1], listener.fileno()
        line = f"-m uvicorn --factory app.site.application:create_site --lifespan off --fd {fd}"
        second = subprocess.Popen([sys.executable, *line.split()], pass_fds=[fd])
    try:
        researcher.get(f"http://127.0.0.1:{port}/healthz")
        for _ in range(5):
            url, _ = form_on(researcher.get("/research/tokens"), "/tokens")
            urls = [url, url.copy_with(port=port)] * 2
            copies = at_once(*[lambda u=u: researcher.post(u, data={"name": "a"}) for u in urls])
            assert len({token_on(copy) for copy in copies}) == 1
    finally:
        second.terminate()
        second.wait()
    assert api_tokens() == ["a"] * 5


def test_an_edited_form_or_a_new_page_is_a_new_action(researcher):
    page = researcher.get("/research/tokens")
    submit(researcher, page, "/tokens", name="a")
    after = submit(researcher, page, "/tokens", name="b")
    submit(researcher, after, "/tokens", name="b")
    assert api_tokens() == ["a", "b", "b"]


def test_a_kept_reply_reaches_nobody_else(researcher, new_client):
    page = researcher.get("/research/tokens")
    token = token_on(submit(researcher, page, "/tokens", name="a"))
    assert token_on(submit(new_client("researcher"), page, "/tokens", name="a")) != token
    for _ in range(2):
        assert submit(researcher, page, "/sign-out").headers["location"] == "/"
    for client in (researcher, new_client()):
        assert submit(client, page, "/tokens", name="a").headers["location"] == "/sign-in"


def test_signing_in_again_gives_the_same_session_whether_or_not_the_reply_came(admin, visitor):
    page, fields = visitor.get("/sign-in"), {"email": "admin1@example.org", "password": PASSWORD}
    sessions = {submit(visitor, page, **fields).cookies["session"] for _ in range(2)}
    del visitor.cookies["session"]
    sessions.add(submit(visitor, page, **fields).cookies["session"])
    assert len(sessions) == 1
    assert visitor.get("/research").status_code == 200


@pytest.mark.parametrize("side", [64, 800])  # within one read-ahead, and well past it
def test_an_upload_is_taken_once_and_another_file_is_another_upload(visitor, configure, side):
    url, _ = form_on(visitor.get("/spirits"))

    def send(seed=0):
        noise = np.random.default_rng(seed).integers(0, 256, (side, side, 3), np.uint8)
        return visitor.post(url, files={"photo": ("写真.png", encoded(noise))}).headers["location"]

    (first,) = {*at_once(send, send), send()}
    assert count("uploads") == 1
    configure(uploads_per_visitor_hour=1)
    assert send() == first
    configure(uploads_per_visitor_hour=9)
    assert send(seed=1) != first


@given(st.binary(max_size=60), st.integers(1, 50))
def test_a_body_hashes_alike_whatever_its_boundary_and_chunks(content, size):
    def digest(boundary, size, content):
        body = b"--%s\r\n%s\r\n--%s--\r\n" % (boundary, content, boundary)
        hashed = once._BodyHash(f"multipart/form-data; boundary={boundary.decode()}")
        for start in range(0, len(body), size):
            hashed.add(body[start : start + size])
        return hashed.digest()

    assert digest(b"short-one", size, content) == digest(b"a-much-longer-one", 99, content)
    assert digest(b"short-one", size, content) != digest(b"short-one", size, content + b"x")


def test_a_program_that_lost_its_first_reply_gets_its_photo_and_its_cookie(visitor):
    def send(key):
        files = {"photo": ("photo", encoded(blotches(1)))}
        return visitor.post("/api/v1/photos", files=files, headers={"idempotency-key": key})

    key = str(uuid4())
    photo = send(key).json()["id"]
    visitor.cookies.clear()
    assert [send(key).json()["id"] for _ in range(2)] == [photo, photo]
    assert visitor.get(f"/api/v1/photos/{photo}").status_code == 200
    assert "long and random" in send("1").json()["error"]
    assert count("uploads") == 1


def test_a_refusal_is_not_kept(visitor, configure):
    page = visitor.get("/erase")
    configure(uploads_per_visitor_hour=1)
    visitor.post("/erase", data={"sample": "no such sample"})
    assert submit(visitor, page, "/erase", sample="coffee").status_code == 429
    configure(uploads_per_visitor_hour=9)
    assert submit(visitor, page, "/erase", sample="coffee").status_code == 303


def test_what_a_dead_process_began_is_not_done_again(researcher, monkeypatch):
    page = researcher.get("/research/tokens")
    submit(researcher, page, "/tokens", name="a")
    sql("UPDATE sent_forms SET running = true, sealed_reply = NULL")
    monkeypatch.setattr(once, "PATIENCE_SECONDS", 0.05)
    assert "has not finished" in submit(researcher, page, "/tokens", name="a").text
    assert api_tokens() == ["a"]
    sql("UPDATE sent_forms SET expires_at = now()")
    with transaction() as db:
        replies.forget_old(db)
    assert count("sent_forms") == 0


def test_the_game_keeps_no_replies(visitor):
    player = Player(visitor, make_study())
    before = count("sent_forms")
    assert len(player.play(2)) == 2
    assert count("sent_forms") == before

"""Instagram and Bluesky, against a local server that replies as they are documented to."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

from app.erase import sources
from app.erase.sources import fetching
from tests.helpers import DAB, blotches, encoded, sql

FEED = "public.api.bsky.app/xrpc/app.bsky.feed.getAuthorFeed"
GRAPH = "graph.facebook.com/v26.0/17841"


class Service(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        reply = self.server.replies.get(self.headers["host"] + self.path.partition("?")[0])
        status, body = reply() if callable(reply) else reply or (404, {})
        self.send_response(status)
        if status == 302:
            self.send_header("location", body)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def service(configure, monkeypatch):
    """Whatever host a request names, it goes to this server."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Service)
    server.requests, server.replies = [], {}
    server.handle_error = lambda *_: None
    for width in (100, 200, 300, 400):
        for host in ("cdn.bsky.app", "scontent.cdninstagram.com"):
            server.replies[f"{host}/{width}"] = 200, encoded(blotches(width, (width, 100)), "JPEG")

    class ToLocalServer(httpx2.AsyncHTTPTransport):
        async def handle_async_request(self, request):
            url = request.url.copy_with(scheme="http", host="127.0.0.1", port=server.server_port)
            local = httpx2.Request("GET", url, headers=request.headers)
            return await super().handle_async_request(local)

    monkeypatch.setattr(fetching, "transport", ToLocalServer)
    configure(bluesky=True, instagram_token="TOKEN", instagram_account_id="17841")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def fetch(client, name, account="someone"):
    return client.post("/api/v1/photos/from-account", json={"service": name, "account": account})


def post(*urls, labels=(), quoting=False):
    embed = {"images": [{"fullsize": url} for url in urls]}
    author = {"labels": [{"val": label} for label in labels]}
    return {"post": {"author": author, "embed": {"media": embed} if quoting else embed}}


def test_sources_that_are_off_are_hidden_and_refused(visitor):
    assert "Bluesky" not in visitor.get("/erase").text
    assert fetch(visitor, "bluesky").status_code == 404


def test_blueskys_three_latest_own_photos_which_can_never_be_shared(service, visitor, work):
    cdn = "https://cdn.bsky.app"
    feed = [post(f"{cdn}/400") | {"reason": {}}, post(f"{cdn}/100", quoting=True)]
    service.replies[FEED] = 200, {"feed": [*feed, post(f"{cdn}/200", f"{cdn}/300", f"{cdn}/400")]}
    photos = fetch(visitor, "bluesky", "@Someone").json()
    assert [photo["width"] for photo in photos] == [100, 200, 300]
    assert "actor=someone.bsky.social&filter=posts_with_media" in service.requests[0].path
    assert "someone" not in str(sql("SELECT * FROM uploads"))
    url = f"/api/v1/photos/{photos[0]['id']}"
    work()
    visitor.post(f"{url}/erasures", json=DAB)
    work()
    assert visitor.post(f"{url}/share", json={}).status_code == 403


def test_blueskys_galleries_are_read_and_labelled_posts_are_never_fetched(service, visitor):
    cdn = "https://cdn.bsky.app"
    feed = [post(f"{cdn}/400", labels=["!hide"])]
    for label in ("!hide", "!warn", "!no-unauthenticated", "porn", "nudity", "graphic-media"):
        feed.append({"post": post(f"{cdn}/400")["post"] | {"labels": [{"val": label}]}})
    cleared = {"author": {}, "labels": [{"val": "porn", "neg": True}]}
    gallery = {"items": [{"playlist": "a video"}, {"fullsize": f"{cdn}/100"}]}
    feed.append({"post": cleared | {"embed": gallery}})
    feed.append({"post": cleared | {"embed": {"media": {"items": [{"fullsize": f"{cdn}/200"}]}}}})
    service.replies[FEED] = 200, {"feed": feed}
    assert [photo["width"] for photo in fetch(visitor, "bluesky").json()] == [100, 200]
    assert len(service.requests) == 3


def test_instagrams_photos_skip_videos_and_posts_without_an_address(service, visitor):
    cdn = "https://scontent.cdninstagram.com"
    posts = [
        ("VIDEO", f"{cdn}/400"),
        ("IMAGE", None),
        ("IMAGE", f"{cdn}/100"),
        ("CAROUSEL_ALBUM", f"{cdn}/200"),
    ]
    data = [
        {"media_type": kind, "timestamp": f"2026-0{9 - age}-01T00:00:00+0000"}
        | ({"media_url": url} if url else {})
        for age, (kind, url) in enumerate(posts)
    ]
    service.replies[GRAPH] = 200, {"business_discovery": {"media": {"data": data}}}
    photos = fetch(visitor, "instagram", "https://www.instagram.com/some.one/").json()
    assert [photo["width"] for photo in photos] == [100, 200]
    assert "some.one" in service.requests[0].path
    assert [request.headers["authorization"] for request in service.requests] == [
        "Bearer TOKEN",
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("name", "reply", "status", "words"),
    [
        (
            "bluesky",
            (400, {"error": "InvalidRequest", "message": "Profile not found"}),
            404,
            "no account",
        ),
        ("bluesky", (200, {"feed": []}), 404, "no photos"),
        ("bluesky", (200, {"feed": [post("x", labels=["!no-unauthenticated"])]}), 403, "private"),
        ("bluesky", (429, b"slow down"), 429, "slow down"),
        ("bluesky", (502, b"<html>"), 503, "did not answer"),
        ("instagram", (400, {"error": {"code": 110, "error_subcode": 2207013}}), 404, "private"),
        ("instagram", (400, {"error": {"code": 4}}), 429, "slow down"),
        ("instagram", (400, {"error": {"code": 190}}), 503, "not working"),
        ("instagram", (200, {"business_discovery": {"id": "1"}}), 404, "no photos"),
    ],
)
def test_each_refusal_is_explained(service, visitor, name, reply, status, words):
    service.replies[FEED] = service.replies[GRAPH] = reply
    refusal = fetch(visitor, name)
    assert refusal.status_code == status and words in refusal.json()["error"]


@pytest.mark.parametrize(
    "url",
    ["https://example.org/1", "http://cdn.bsky.app/100", "https://cdn.bsky.app.example.org/1"],
)
@pytest.mark.parametrize("by_redirect", [False, True])
def test_other_hosts_are_never_asked(service, visitor, url, by_redirect):
    service.replies["cdn.bsky.app/away"] = 302, url
    service.replies[FEED] = (
        200,
        {"feed": [post("https://cdn.bsky.app/away" if by_redirect else url)]},
    )
    assert "another site" in fetch(visitor, "bluesky").json()["error"]
    assert len(service.requests) == 1 + by_redirect


def test_limits_on_size_and_time(service, visitor, monkeypatch):
    service.replies[FEED] = 200, {"feed": [post("https://cdn.bsky.app/big")]}
    service.replies["cdn.bsky.app/big"] = 200, bytes(fetching.MAX_FILE_BYTES + 1)
    assert fetch(visitor, "bluesky").status_code == 413
    monkeypatch.setattr(sources, "SECONDS", 0.2)
    service.replies[FEED] = lambda: time.sleep(1) or (200, {})
    assert "too long" in fetch(visitor, "bluesky").json()["error"]


def test_a_name_cannot_reach_into_the_query(service, visitor):
    assert fetch(visitor, "instagram", "a){id},x(b").status_code == 400
    assert service.requests == []

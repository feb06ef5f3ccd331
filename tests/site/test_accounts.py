import re

import httpx2
import pytest

from app.accounts import service
from app.ground.database import transaction
from tests.conftest import PASSWORD
from tests.helpers import api_token, run_here, sql


def test_the_set_up_link_works_once_and_only_while_there_is_no_admin(new_client):
    with transaction() as db:
        link = f"/welcome/{service.first_admin_token(db)}"
    first, second = new_client(), new_client()
    assert first.post(link, data={"email": "a@example.org", "password": "short"}).status_code == 400
    first.post(link, data={"email": "A@Example.org", "password": PASSWORD})
    assert "a@example.org" in first.get("/admin/accounts").text
    assert (
        second.post(link, data={"email": "b@example.org", "password": PASSWORD}).status_code == 404
    )
    with transaction() as db:
        assert service.first_admin_token(db) is None


def test_signing_in_and_out(researcher, visitor):
    email = sql("SELECT email FROM users")[0].email
    assert visitor.post("/sign-in", data={"email": email, "password": "wrong"}).status_code == 403
    reply = visitor.post(
        "/sign-in", data={"email": email.upper(), "password": PASSWORD, "then": "//example.org"}
    )
    assert reply.headers["location"] == "/research"
    assert (
        "HttpOnly" in reply.headers["set-cookie"] and "SameSite=lax" in reply.headers["set-cookie"]
    )
    cookie = {"cookie": f"session={visitor.cookies['session']}"}
    visitor.post("/sign-out")
    assert visitor.get("/research", headers=cookie).status_code == 303


def test_guessing_passwords_is_throttled(visitor):
    attempts = [
        visitor.post("/sign-in", data={"email": "a@example.org", "password": "x"})
        for _ in range(16)
    ]
    assert [reply.status_code for reply in attempts[-2:]] == [403, 429]


def test_an_admin_invites_and_removes_but_the_last_admin_stays(admin, visitor):
    page = admin.post("/admin/accounts", data={"email": "r@example.org", "role": "researcher"}).text
    visitor.post(re.search(r"/welcome/[\w-]+", page)[0], data={"password": PASSWORD})
    assert visitor.get("/research").status_code == 200
    ids = dict(sql("SELECT role, id FROM users"))
    assert admin.post(f"/admin/accounts/{ids['admin']}/remove").status_code == 409
    admin.post(f"/admin/accounts/{ids['researcher']}/remove")
    assert visitor.get("/research").status_code == 303


@pytest.mark.parametrize(
    "headers", [{"sec-fetch-site": "cross-site"}, {"origin": "https://example.org"}]
)
def test_a_form_posted_from_another_site_does_nothing(researcher, headers):
    reply = researcher.post(
        "/research/studies/new", data={"title": "x", "arms": "rich"}, headers=headers
    )
    assert reply.status_code == 403 and sql("SELECT * FROM studies") == []


def test_a_revoked_token_and_an_old_password_open_nothing(researcher, visitor):
    token = api_token(researcher)
    assert visitor.get("/api/v1/studies", headers=token).status_code == 200
    (hashed,) = sql("SELECT token_hash FROM credentials WHERE kind = 'api'")[0]
    researcher.post("/research/tokens/revoke", data={"hashed": hashed})
    assert visitor.get("/api/v1/studies", headers=token).status_code == 401

    (email,) = sql("SELECT email FROM users")[0]
    link = re.search(r"/welcome/\S+", run_here("invite", email).stdout)[0]
    visitor.post(link, data={"password": "another long password"})
    assert researcher.get("/research").status_code == 303
    assert (
        researcher.post("/sign-in", data={"email": email, "password": PASSWORD}).status_code == 403
    )


def test_what_staff_change_or_are_refused_is_on_record(admin, researcher):
    admin.post("/admin/accounts", data={"email": "<b>@example.org", "role": "admin"})
    researcher.post("/admin/accounts/1/remove")
    assert sql("SELECT who, what, refused FROM actions ORDER BY id") == [
        ("admin1@example.org", "Invited <b>@example.org as admin", False),
        ("researcher2@example.org", "Remove: /admin/accounts/1/remove", True),
    ]
    assert "Invited &lt;b&gt;" in admin.get("/admin/system/actions").text


def test_with_a_public_address_other_hosts_are_refused_and_cookies_are_secure(
    admin, visitor, configure
):
    configure(public_url="https://angel.example.org")
    ours = {"host": "Angel.example.org:443"}
    assert visitor.get("/erase", headers={"host": "other.example.org"}).status_code == 400
    assert visitor.get("/healthz").status_code == 200
    assert "Secure" in visitor.get("/erase", headers=ours).headers["set-cookie"]
    ours["cookie"] = f"session={admin.cookies['session']}"
    invited = admin.post(
        "/admin/accounts", data={"email": "a@b.org", "role": "admin"}, headers=ours
    )
    assert "https://angel.example.org/welcome/" in invited.text


def test_forwarded_headers_count_only_from_a_trusted_proxy(new_client):
    forwarded = {"x-forwarded-proto": "https"}
    stranger = new_client(transport=httpx2.HTTPTransport(local_address="127.0.0.2"))
    assert "Secure" in new_client().get("/erase", headers=forwarded).headers["set-cookie"]
    assert "Secure" not in stranger.get("/erase", headers=forwarded).headers["set-cookie"]

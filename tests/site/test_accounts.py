import re

import pytest

from app.accounts import service
from app.database import transaction
from app.web.site import APIS, PAGES
from tests.conftest import PASSWORD
from tests.helpers import sql

ROUTES = [
    (method, re.sub(r"{\w+}", "1", route.path))
    for router in (*PAGES, *APIS)
    for route in router.routes
    for method in route.methods
]


def test_every_research_and_admin_route_turns_the_wrong_people_away(visitor, researcher):
    staff_only = [route for route in ROUTES if route[1].startswith(("/research", "/admin"))]
    assert len(staff_only) > 30
    for method, path in staff_only:
        assert visitor.request(method, path).headers["location"].startswith("/sign-in"), path
        if path.startswith("/admin"):
            assert researcher.request(method, path).status_code == 403, path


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

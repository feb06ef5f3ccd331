import re

import httpx2
import pytest
from sqlalchemy import text

from app.accounts import staff
from app.ground.database import engine, transaction
from app.servers import schema
from tests.conftest import PASSWORD
from tests.helpers import api_token, at_once, run_here, sql, submit

ACCOUNTS = "/admin/accounts"
NEW_PASSWORD = "пароль подлиннее"


def link_in(words):
    return re.search(r"/welcome/[\w-]+", words)[0]


def invited(admin, email, role="admin"):
    return link_in(admin.post(ACCOUNTS, data={"email": email, "role": role}).text)


def roles():
    return [row.role for row in sql("SELECT role FROM users ORDER BY id")]


def ids():
    return [row.id for row in sql("SELECT id FROM users ORDER BY id")]


def test_the_set_up_link_works_once_and_only_while_there_is_no_admin(new_client):
    with transaction() as db:
        link = f"/welcome/{staff.first_admin_token(db)}"
    first, second = new_client(), new_client()
    assert first.post(link, data={"email": "a@example.org", "password": "short"}).status_code == 400
    first.post(link, data={"email": "A@Example.org", "password": PASSWORD})
    assert "a@example.org" in first.get("/admin/accounts").text
    assert (
        second.post(link, data={"email": "b@example.org", "password": PASSWORD}).status_code == 404
    )
    with transaction() as db:
        assert staff.first_admin_token(db) is None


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
    assert sql("SELECT who FROM actions WHERE what = 'Signed in'") == [(email,)]
    assert email in visitor.get("/research").text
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
        ("admin1@example.org", "Set a password by link, and signed in as admin", False),
        ("researcher2@example.org", "Set a password by link, and signed in as researcher", False),
        ("admin1@example.org", "Invited <b>@example.org as admin", False),
        ("researcher2@example.org", "Remove: account 1", True),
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


def test_a_reset_keeps_the_role_and_tokens_and_lifts_a_lock_out(admin, researcher, visitor):
    token, signing_in = api_token(admin), {"email": "admin1@example.org", "password": NEW_PASSWORD}
    visitor.post("/sign-in", data=signing_in)
    sql("UPDATE tallies SET count = 99")
    assert visitor.post("/sign-in", data=signing_in).status_code == 429
    for email, role in (("researcher2@example.org", "admin"), ("admin1@example.org", "researcher")):
        page = visitor.get(invited(admin, email, role))
        for _ in range(2):
            assert submit(visitor, page, password=NEW_PASSWORD).headers["location"] == "/research"
    assert roles() == ["admin", "researcher"]
    assert "API tokens keep working" in page.text
    assert visitor.post("/sign-in", data=signing_in).status_code == 303
    assert visitor.get("/api/v1/studies", headers=token).status_code == 200

    link = link_in(submit(visitor, visitor.get(ACCOUNTS), f"/{ids()[0]}/reset").text)
    visitor.post(link, data={"password": PASSWORD, "revoke_tokens": "on"})
    assert visitor.get("/api/v1/studies", headers=token).status_code == 401


@pytest.mark.parametrize("how", ["role", "remove"])
def test_two_admins_who_oust_each_other_at_once_leave_one(new_client, how):
    first, second = new_client("admin"), new_client("admin")
    urls, role = [f"{ACCOUNTS}/{number}/{how}" for number in ids()], {"role": "researcher"}
    at_once(lambda: first.post(urls[1], data=role), lambda: second.post(urls[0], data=role))
    assert roles().count("admin") == 1


def test_of_admins_who_all_step_down_at_once_one_stays(new_client):
    admins = [new_client("admin") for _ in range(3)]
    pages = [(one, one.get(ACCOUNTS), f"/{n}/role") for one, n in zip(admins, ids(), strict=True)]
    replies = at_once(*[lambda given=given: submit(*given) for given in pages])
    assert sorted(reply.status_code for reply in replies) == [303, 303, 409]
    assert roles().count("admin") == 1
    assert len(sql("SELECT * FROM actions WHERE what LIKE 'Changed the role of % to res%'")) == 2


@pytest.mark.parametrize("how", ["role", "remove"])
def test_links_die_with_their_authors_role_as_the_question_says(new_client, admin, visitor, how):
    leaving = new_client("admin")
    stale, ending = admin.get(ACCOUNTS), f"/{ids()[1]}/{how}"
    theirs, ours = invited(leaving, "a@example.org"), invited(admin, "b@example.org")
    assert "has changed since" in submit(admin, stale, ending).text
    page = admin.get(ACCOUNTS)
    assert "The 1 pending link that they made will stop working" in page.text
    assert submit(admin, page, ending).status_code == 303
    assert [visitor.get(link).status_code for link in (theirs, ours)] == [404, 200]


def test_an_invitation_survives_a_reload_is_listed_and_can_be_cancelled(admin, visitor):
    form = admin.get(ACCOUNTS)
    pages = [submit(admin, form, ACCOUNTS, email="Ж@example.org", role="admin") for _ in range(2)]
    (link,) = {link_in(page.text) for page in pages}
    assert visitor.get(link).status_code == 200
    listed = admin.get(ACCOUNTS)
    assert "ж@example.org" in listed.text and "From admin1@" in listed.text
    assert link not in listed.text
    assert [submit(admin, listed, "/cancel").status_code for _ in range(2)] == [303, 303]
    assert visitor.post(link, data={"password": PASSWORD}).status_code == 404
    assert submit(admin, pages[0], "/cancel").status_code == 409


def test_the_operator_makes_an_admin_of_an_account_and_never_demotes_one(researcher, visitor):
    assert "to admin" in run_here("invite", "Researcher1@example.org", "--admin").stdout
    link = link_in(run_here("invite", "researcher1@example.org").stdout)
    assert visitor.post(link, data={"password": NEW_PASSWORD}).status_code == 303
    assert roles() == ["admin"]


def test_changing_ones_password_needs_the_old_one_and_signs_other_browsers_out(researcher, visitor):
    visitor.post("/sign-in", data={"email": "researcher1@example.org", "password": PASSWORD})
    page = researcher.get("/research/account")
    assert submit(researcher, page, current="wrong", password=NEW_PASSWORD).status_code == 403
    assert visitor.get("/research").status_code == 200
    for _ in range(2):
        assert submit(researcher, page, current=PASSWORD, password=NEW_PASSWORD).status_code == 303
    assert [one.get("/research").status_code for one in (researcher, visitor)] == [200, 303]
    signing_in = {"email": "researcher1@example.org", "password": NEW_PASSWORD}
    assert visitor.post("/sign-in", data=signing_in).status_code == 303


def test_an_upgrade_finds_the_authors_of_pending_links_and_drops_those_of_ex_admins(address):
    with engine().connect() as connection:  # never committed
        connection.execute(text("CREATE SCHEMA released; SET LOCAL search_path TO released"))
        schema.upgrade(connection, "0002")
        stored = """
            INSERT INTO users (id, email, password_hash, role) VALUES (7, 'stays@x', '', 'admin');
            INSERT INTO invitations
                SELECT e, e, 'admin', now() FROM unnest('{a@x,b@x,c@x}'::text[]) e;
            INSERT INTO actions (who, what, refused) VALUES
                ('gone@x', 'Invited a@x as admin', false),
                ('stays@x', 'Invited  A@x as admin', false),
                ('gone@x', 'Invited b@x as admin', false),
                ('The command line', 'Invited c@x', false)
        """
        connection.execute(text(stored))
        schema.upgrade(connection)
        left = connection.execute(text("SELECT email, author_id FROM invitations ORDER BY 1")).all()
    assert left == [("a@x", 7), ("c@x", None)]

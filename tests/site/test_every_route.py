"""Every route has a stated rule, and is tried by everyone whom that rule keeps out."""

import re

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.site.application import create_site
from app.site.features import APIS, PAGES
from tests.helpers import DAB, Player, api_token, erased_photo, make_study, sql

ROUTES = [
    (method, route.path)
    for router in (*PAGES, *APIS)
    for route in router.routes
    for method in route.methods
]
# By the first pattern that matches the whole of "METHOD path".
RULES = {
    "admin": r"\w+ /admin/.*",
    "researcher": r"\w+ /research(/.*)?|POST /sign-out",
    "token": r"GET (/api/v1/(studies.*|codebook)|/metrics)",
    "owner": r"\w+ /(erase|spirits|api/v1/photos)/{photo_id}.*"
    r"|\w+ /(yours|api/v1/shares)/{share_id}.*"
    r"|GET /gallery/{share_id}/.*",  # until an admin has approved the share
    "participant": r"POST /s/{slug}/(answers|pairs|finish|leave)|GET /s/{slug}/(play|results)",
    "holder of the link": r"\w+ /welcome/{token}|GET /pairs/{trial}/.*",
    "anyone": r"GET /(|privacy|example/{side}.jpg|erase|spirits|samples/{name}.jpg|yours"
    r"|gallery|detect|sign-in|healthz|readyz|api/v1/objects|s/{slug}(/leave|/credits)?)"
    r"|POST /(erase(/from-account)?|spirits|sign-in|s/{slug})"
    r"|POST /api/v1/(spirits|photos(/from-account)?)",
}
KEPT_OUT = {
    "admin": ("anonymous", "another visitor", "researcher"),
    "researcher": ("anonymous", "another visitor"),
    "anyone": (),
}
EVERYONE = ("anonymous", "another visitor", "researcher", "admin")


def rule_of(method, path):
    return next(
        (rule for rule, pattern in RULES.items() if re.fullmatch(pattern, f"{method} {path}")), None
    )


def test_every_route_has_a_rule():
    assert [route for route in ROUTES if rule_of(*route) is None] == []
    served = create_site().openapi()["paths"]
    assert set(served) == {path for _, path in ROUTES if path.startswith("/api/")}


@pytest.fixture
def world(new_client, work):
    owner, study = new_client(), make_study()
    photo = erased_photo(owner, work)
    owner.post(f"{photo}/share", json={"may_show_original": True, "may_train": True})
    (pair, *_) = Player(owner, study).pairs()
    clients = {name: new_client(name if name in EVERYONE[2:] else None) for name in EVERYONE}
    clients["another visitor"].get("/erase")
    names = {"photo_id": photo.split("/")[-1], "share_id": sql("SELECT id::text FROM shares")[0].id}
    names |= {"slug": study.slug, "name": "before.jpg", "side": "left", "trial": "0" * 32}
    return owner, clients, names, pair


def test_each_rule_keeps_out_whom_it_should(world):
    owner, clients, names, pair = world
    state = (
        "SELECT (SELECT count(*) FROM jobs), (SELECT count(*) FROM answers), * FROM uploads, shares"
    )
    before = sql(state)
    for method, pattern in ROUTES:
        rule = rule_of(method, pattern)
        path = re.sub(r"{(\w+)}", lambda name: str(names.get(name[1], "after")), pattern)
        body = {"data": {"object": "dog", "password": "long enough to pass"}}
        if path.endswith(("/erasures", "/answers")) or (
            path.endswith("/share") and "/api/" in path
        ):
            guess = {"trial": pair["trial"], "choice": "left", "response_ms": 1}
            body = {"json": DAB if path.endswith("/erasures") else guess}
        for who in KEPT_OUT.get(rule, EVERYONE):
            if who == "admin" and path.startswith("/gallery/"):  # admins moderate
                continue
            reply = clients[who].request(method, path, **(body if method == "POST" else {}))
            turned_to = reply.headers.get("location", "")
            refused = reply.status_code in (401, 403, 404, 409)
            assert refused or re.fullmatch(r"/sign-in.*|/s/[\w-]+", turned_to), (who, method, path)
            if rule in ("admin", "researcher", "token"):
                assert reply.status_code not in (404, 409), (who, method, path)
    assert sql(state) == before
    assert owner.get(f"/api/v1/photos/{names['photo_id']}/files/before.jpg").status_code == 200


def test_no_route_acts_on_a_request_from_another_site(admin):
    for method, pattern in ROUTES:
        if method != "GET":
            reply = admin.request(method, pattern, headers={"sec-fetch-site": "cross-site"})
            assert reply.status_code == 403, pattern


def test_schemathesis_finds_no_server_error(world, configure):
    owner, clients, names, _ = world
    configure(uploads_per_visitor_hour=10_000, uploads_per_address_hour=10_000, queue_limit=10_000)
    url = str(owner.base_url)
    headers = api_token(clients["researcher"]) | {"cookie": f"visitor={owner.cookies['visitor']}"}
    schema = schemathesis.openapi.from_dict(owner.get("/api/v1/openapi.json").json())
    operations = sorted(
        (one.ok() for one in schema.get_all_operations()), key=lambda x: x.method == "delete"
    )
    for operation in operations:
        modes = (operation.as_strategy(mode) for mode in schemathesis.GenerationMode)

        @given(case=st.one_of(*modes), real=st.booleans())
        @settings(max_examples=8, suppress_health_check=list(HealthCheck))
        def ask(case, real):
            if real:  # made-up addresses only ever reach a 404
                case.path_parameters |= {k: names[k] for k in case.path_parameters if k in names}
            assert case.call(base_url=url, headers=headers).status_code < 500

        ask()

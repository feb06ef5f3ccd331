"""Every route has a stated rule, and is tried by everyone whom that rule keeps out."""

import re

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.accounts import staff
from app.ground.database import transaction
from app.security.keys import token_hash
from app.site.application import create_site
from app.site.features import APIS, PAGES
from app.studies import texts
from tests.helpers import DAB, Player, api_token, blotches, encoded, erased_photo, make_study, sql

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
    "participant": r"POST /s/{slug}/(answers|pairs|looks|advice|play|finish|leave)"
    r"|GET /s/{slug}/(play|results|leave)",
    "holder of the link": r"\w+ /welcome/{token}|GET /(pairs/{trial}|s/{slug}/pictures)/.*",
    "anyone": r"GET /(|privacy|example/{side}.jpg|erase|spirits|samples/{name}.jpg|yours"
    r"|gallery|detect|sign-in|healthz|readyz|api/v1/objects|s/{slug}(/declined|/credits)?)"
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
    """One visitor's photo, offer, game and invitation, and the clients of everyone else."""
    owner, study = new_client(), make_study(feedback="rich", minimum=1)
    photo = erased_photo(owner, work)
    terms = {"may_show_original": True, "may_train": True}
    share = owner.post(f"{photo}/share", json=terms).json()["id"]
    player = Player(owner, study)
    answered = player.pairs()[0]
    player.answer(answered).raise_for_status()
    clients = {name: new_client(name if name in EVERYONE[2:] else None) for name in EVERYONE}
    clients["another visitor"].get("/erase")
    with transaction() as db:
        token = staff.invite(db, "new@example.org", "admin")
        texts.keep_picture(db, study, "hand.jpg", texts.for_a_page(encoded(blotches(1))))
    names = {"photo_id": photo.split("/")[-1], "share_id": share, "slug": study.slug}
    names |= {"name": "erased.png", "side": "after", "trial": answered["trial"], "token": token}
    names["key"] = sql("SELECT key FROM page_pictures")[0].key
    return owner, clients, names, player.pairs()[0]


def probe(client, method, pattern, names, pair):
    """A request that would work for the right person. Staff are checked before any row is."""
    names = names | {"side": "left"} if pattern.startswith("/pairs/") else names
    path = re.sub(r"{(\w+)}", lambda name: names.get(name[1], "1"), pattern)
    body = {"data": {"object": "dog", "password": "long enough to pass"}}
    if path.endswith(("/answers", "/looks", "/advice")):
        guess = {"trial": pair["trial"], "choice": "left", "response_ms": 1500}
        body = {"json": guess | {"look": pair["trial"]}}
    elif path.startswith("/api/"):
        body = {"json": DAB}
    return client.request(method, path, **(body if method == "POST" else {}))


def is_refusal(reply):
    turned_to = reply.headers.get("location", "")
    return reply.status_code in (401, 403, 404, 409) or re.fullmatch(
        r"/sign-in.*|/s/[\w-]+", turned_to
    )


def test_each_rule_keeps_out_whom_it_should(world):
    _, clients, names, pair = world
    state = (
        "SELECT (SELECT count(*) FROM jobs), (SELECT count(*) FROM answers), "
        "(SELECT count(*) FROM users), * FROM uploads, erasures, shares"
    )
    before = sql(state)
    # Whoever has a link is its holder, so the others come with all but its last character.
    guessed = names | {
        key: names[key][:-1] + "01"[names[key][-1] == "0"] for key in ("trial", "token", "key")
    }
    for method, pattern in ROUTES:
        rule = rule_of(method, pattern)
        for who in KEPT_OUT.get(rule, EVERYONE):
            reply = probe(clients[who], method, pattern, guessed, pair)
            assert is_refusal(reply), (who, method, pattern)
            if rule in ("admin", "researcher", "token"):
                assert reply.status_code not in (404, 409), (who, method, pattern)
    assert sql(state) == before


def test_the_same_requests_reach_real_things_for_the_right_person(world):
    """Otherwise a mistyped address would pass for a refusal."""
    owner, clients, names, pair = world
    assert clients["admin"].get(f"/pairs/{pair['trial']}/original.jpg").status_code == 404
    routes = [
        one for one in ROUTES if rule_of(*one) in ("owner", "participant", "holder of the link")
    ]
    ending = ("/delete", "/withdraw", "/finish", "/leave")
    last = [(verb, path) for verb, path in routes if verb == "DELETE" or path.endswith(ending)]
    for method, pattern in sorted(set(routes) - set(last)):  # GET comes before POST
        reply = probe(owner, method, pattern, names, pair)
        # A photo may be busy with the job that the last request began.
        busy = rule_of(method, pattern) == "owner" and (method, reply.status_code) == ("POST", 409)
        # This block has neither option, which only the trial's own participant is told.
        busy |= pattern.endswith(("/looks", "/advice")) and "no longer open" not in reply.text
        assert busy or not (is_refusal(reply) or reply.is_error), (method, pattern)
    visitor = token_hash(owner.cookies["visitor"])
    for method, pattern in last:
        for table in ("uploads", "shares"):  # hand back what the last request took
            sql(f"UPDATE {table} SET visitor = :visitor", visitor=visitor)
        assert not is_refusal(probe(owner, method, pattern, names, pair)), (method, pattern)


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
            assert case.call(base_url=url, headers=headers, timeout=120).status_code < 500

        ask()

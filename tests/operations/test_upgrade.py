"""A site that version 0.1.0 made opens whole.

`released/backup.zip.xz` is that version's backup of a small site with plain pictures and simulated
answers. `released/seen.json` has its users' cookies and links, and the exports that it gave them.
"""

import hashlib
import html
import io
import json
import lzma
import re
from pathlib import Path

import pandas as pd
import pytest

from app.analytics.frames import prepared
from app.analytics.report.tables import all_tables
from app.analytics.stats.analysis import analyse
from app.ground.database import transaction
from app.operations import backup
from app.reports.table import FORMATS
from app.security import keys
from app.stimuli import supply
from app.studies import service as studies
from tests.conftest import PASSWORD
from tests.helpers import sql

RELEASED = Path(__file__).with_name("released")
SEEN = json.loads((RELEASED / "seen.json").read_text("utf-8"))
# These two have left the export, so that it can be published as it is.
PRIVATE = ["external_id", "answered_at"]


@pytest.fixture
def upgraded(empty_site, tmp_path):
    (tmp_path / "old.zip").write_bytes(lzma.decompress((RELEASED / "backup.zip.xz").read_bytes()))
    supply._kept.clear()  # the backup brings its own numbers for studies, and its own key
    backup.restore(tmp_path / "old.zip", lambda items, _: items)
    yield
    supply._kept.clear()
    keys._hashing_key.cache_clear()


def table(text):
    return pd.read_csv(io.StringIO(text.removeprefix("\ufeff")), dtype={"external_id": str})


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def prose_on(page):
    prose = re.search(r'<div class="prose">(.*?)</div>', page.text, re.S)[1]
    return lines(html.unescape(re.sub(r"</?p>|<br>", "", prose)))


def check_exports_and_tables(researcher):
    for slug, seen in SEEN["studies"].items():
        home = f"/research/studies/{slug}"
        before, now = table(seen["trials"]), table(researcher.get(f"{home}/trials.csv").text)
        kept = before.columns.drop(PRIVATE)
        pd.testing.assert_frame_equal(now[kept], before[kept], check_exact=True)
        key = researcher.get(f"{home}/people/key.json").json()
        ids = before.dropna(subset="external_id").groupby("participant")["external_id"].first()
        assert {row["participant"]: row["id"] for row in key if row["id"]} == ids.to_dict()
        if "tables" in seen:
            check_tables(slug, now, seen["tables"])


def check_tables(slug, trials, tables_before):
    with transaction() as db:
        exclude = studies.protocol_of(studies.by_slug(db, slug)).exclude
    tables = all_tables(analyse(prepared(trials), exclude))
    for name, content in tables_before.items():
        before, now = table(content), table(FORMATS["csv"](tables[name]))
        numbers = ["model", "term", "coef", "se", "p", "n", "r2"]
        assert before["coef"].notna().any()
        pd.testing.assert_frame_equal(now[numbers], before[numbers], obj=f"{slug} {name}")


def check_participants(new_client):
    returning = new_client()
    for slug, seen in SEEN["studies"].items():
        home = f"/s/{slug}"
        for person in seen["people"]:
            # Whoever has an ID comes back in another browser.
            returning.cookies = {} if person["entry"] else person["cookies"]
            page = returning.get(home, params=person["entry"], follow_redirects=True)
            if person["waiting"] and slug == "closed":
                assert page.url.path.endswith("/results") and seen["code"] not in page.text
            elif person["waiting"]:
                pair = returning.post(f"{home}/pairs").json()["pairs"][0]
                assert pair["trial"] == person["waiting"] and pair["number"] == 3
                assert returning.get(pair["left_url"]).content.startswith(b"\xff\xd8")
                guess = {"trial": pair["trial"], "choice": "left", "response_ms": 900}
                returning.post(f"{home}/answers", json=guess).raise_for_status()
                assert returning.post(f"{home}/pairs").json()["pairs"][0]["number"] == 4
            else:
                assert (seen["code"] or "https://example.org/done?id=") in page.text
                is_prolific = "PROLIFIC_PID" in person["entry"] and bool(seen["code"])
                assert ("app.prolific.com" in page.text) == is_prolific
                assert slug != "open-ended" or prose_on(page) == lines(SEEN["text"])
    assert prose_on(new_client().get("/s/arms")) == lines(SEEN["text"])
    assert new_client().post("/s/no-repeats").status_code == 303


def check_staff_and_photos(new_client, admin):
    for slug in (*SEEN["studies"], "draft-2019"):
        for tab in ("", "/design", "/pools"):
            admin.get(f"/research/studies/{slug}{tab}").raise_for_status()
    sign_in = {"email": "researcher@example.org", "password": PASSWORD}
    assert new_client().post("/sign-in", data=sign_in).status_code == 303
    assert new_client().post(SEEN["invitation"], data={"password": PASSWORD}).status_code == 303
    new_client().get("/api/v1/studies", headers=SEEN["api"]).raise_for_status()
    photo = SEEN["photo"]
    erased = new_client(cookies=photo["cookies"]).get(f"{photo['url']}/files/erased.png")
    assert hashlib.sha256(erased.content).hexdigest() == photo["sha256"]
    admin.get(f"/admin/moderation/{photo['share']}/after.jpg").raise_for_status()


def test_all_that_the_first_release_stored_opens_whole(upgraded, new_client, work):
    # The fixture ages, and these would otherwise have expired.
    for name in ("credentials", "invitations"):
        sql(f"UPDATE {name} SET expires_at = now() + interval '1 day' WHERE expires_at IS NOT NULL")
    sql("UPDATE uploads SET created_at = now()")
    admin = new_client(cookies={"session": SEEN["session"]})
    check_exports_and_tables(admin)
    check_participants(new_client)
    check_staff_and_photos(new_client, admin)
    work()
    assert sql("SELECT DISTINCT state FROM jobs WHERE lane <> 'site'") == [("done",)]
    # The queued upload was read. Being of one colour, it is like every picture in its pool.
    assert sql("SELECT name, outcome FROM build_items") == [("late.png", "duplicate")]

"""Times every GET route, on a new site and at ten times the paper's scale, slowest first.

python benchmarks/every_page.py [DATA_DIR]    # the large site is simulated, and stays in DATA_DIR
"""

import re
import sys
import tempfile
import time

import httpx2
from fill_site import add_uploads, simulated_study
from sqlalchemy import text
from trial_speed import server

from app.accounts import service as accounts
from app.accounts import staff
from app.ground.database import transaction
from app.servers.embedded import services
from app.site.application import APIS, PAGES
from deepangel.terminal import override_settings

SCALES = {"new": (20, 150, 0), "large": (50_000, 2_400_000, 180_000)}
PATTERNS = [
    route.path for router in (*PAGES, *APIS) for route in router.routes if "GET" in route.methods
]


def signed_in(port: int) -> httpx2.Client:
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False)
    with transaction() as db:
        link = staff.invite(db, "admin@example.org", "admin")
    client.post(f"/welcome/{link}", data={"password": "only on this machine"})
    with transaction() as db:
        client.headers["authorization"] = (
            f"Bearer {accounts.issue(db, staff.accounts(db)[0].user, 'api')}"
        )
    return client


def timings(client: httpx2.Client, slug: str) -> dict[str, float]:
    """The second of two tries, unless the first took seconds. Routes with nothing to
    show are left out."""
    client.post(f"/s/{slug}")
    trial = client.post(f"/s/{slug}/pairs").json()["pairs"][0]["trial"]
    photo = client.post("/api/v1/photos", data={"sample": "rocket"}).json()["id"]
    with transaction() as db:
        stimulus = db.scalar(text("SELECT max(id) FROM stimuli"))
    names = {
        "slug": slug,
        "trial": trial,
        "photo_id": photo,
        "stimulus_id": stimulus,
        "kind": "erased",
    }
    names |= {"side": "left", "version": "shown", "name": "table1.csv", "suffix": "csv"}
    found = {}
    for pattern in PATTERNS:
        path = re.sub(r"{(\w+)}", lambda name: str(names.get(name[1])), pattern)
        for _ in range(2):
            began = time.perf_counter()
            with client.stream("GET", path) as reply:
                waiting = sum(b'id="analysing"' in part for part in reply.iter_bytes())
            while waiting:
                waiting = 'id="analysing"' in client.get(path).text
            if (seconds := time.perf_counter() - began) > 3:
                break
        assert reply.status_code < 500, path
        if reply.status_code < 400:
            found[pattern] = seconds
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        override_settings(data_dir=sys.argv[1] if sys.argv[1:] else folder)
        line = [sys.executable, "-m", "deepangel", "serve", "--no-worker", "--port", "{port}"]
        with services(), server(line) as port:
            client, results = signed_in(port), {}
            for scale, (pictures, answers, uploads) in SCALES.items():
                add_uploads(uploads)
                results[scale] = timings(client, simulated_study(scale, pictures, answers).slug)
    for pattern, seconds in sorted(results["large"].items(), key=lambda item: -item[1]):
        print(
            f"{1000 * results['new'].get(pattern, 0):8.0f} ms {1000 * seconds:8.0f} ms  {pattern}"
        )

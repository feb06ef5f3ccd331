"""Pictures, studies and players that many tests need."""

import html
import io
import os
import re
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import cv2
import numpy as np
from PIL import Image
from sqlalchemy import select, text
from typer.testing import CliRunner

from app.accounts import service as accounts
from app.acts import studies as study_acts
from app.ground.database import transaction
from app.ground.settings import settings
from app.media.bundled import PHOTOS
from app.media.photos import decode
from app.studies import service as studies
from app.studies.protocol import Protocol
from app.studies.recruiting import Recruiting
from app.tables.experiment import Trial
from app.tables.pool_check import PoolCheck
from deepangel.cli import cli
from tests.conftest import PLAIN_ENVIRONMENT
from workers.pools.rendering import add_erasure, add_unaltered

COFFEE = PHOTOS["coffee"].path
DAB = {"strokes": [{"points": [[0.5, 0.5]], "radius": 0.08}]}


def bundled(name):
    return decode(PHOTOS[name].path).pixels


def blotches(seed, size=(320, 240), grain=0):
    """A picture unlike that of any other seed."""
    rng = np.random.default_rng(seed)
    smooth = cv2.resize(rng.uniform(30, 220, (6, 8, 3)), size, interpolation=cv2.INTER_CUBIC)
    return (smooth + grain * rng.standard_normal(smooth.shape)).clip(0, 255).astype(np.uint8)


def with_patch(picture):
    mask = np.zeros(picture.shape[:2], bool)
    mask[40:110, 20:90] = True
    return np.where(mask[..., None], picture ^ np.uint8(128), picture), mask


def encoded(picture, kind="PNG", **options):
    file = io.BytesIO()
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    image.save(file, kind, **options)
    return file.getvalue()


def pixels_of(content):
    return np.asarray(Image.open(io.BytesIO(content)))


def stored_files():
    return sorted((settings().data_dir / "media").glob("??/*"))


def sql(statement, **parameters):
    with transaction() as db:
        result = db.execute(text(statement), parameters)
        return result.all() if result.returns_rows else None


def command(*arguments):
    line = [sys.executable, "-m", "deepangel", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, env=PLAIN_ENVIRONMENT, check=False)


def make_study(
    title="Test", erased=3, real=3, opened=True, sizes=((320, 240),), generated=0, **given
):
    """The 2019 study, unless `blocks` are given. Other options go to whichever part has them.

    The real pool is grainier, so its files are larger: the leak that padding must close.
    """
    recruiting = {name: given.pop(name) for name in given.keys() & Recruiting.model_fields}
    protocol = {name: given.pop(name) for name in given.keys() & Protocol.model_fields}
    pairs = {"name": "pairs", "type": "trials", "feedback": "plain", "repeats": "any"}
    blocks = protocol.setdefault("blocks", [pairs | given])
    protocol.setdefault("arms", [{"name": "reveal", "blocks": [one["name"] for one in blocks]}])
    with transaction() as db:
        study = studies.create(
            db, Recruiting(title=title, **recruiting), Protocol(**protocol | {"picture_side": 480})
        )
        for seed in range(generated):
            tags = {"source": ("alpha", "beta")[seed % 3 == 2], "scene": str(seed)}
            picture = blotches(2000 + seed, sizes[seed % len(sizes)])
            add_unaltered(db, study, "generated", picture, name=f"g{seed}", tags=tags)
        for seed in range(erased):
            original = blotches(seed, sizes[seed % len(sizes)])
            facts = {"object_class": "dog", "objects_removed": 1, "rating": 1 + seed % 5}
            add_erasure(db, study, original, *with_patch(original), name=f"e{seed}", **facts)
        for seed in range(real):
            picture = blotches(1000 + seed, sizes[seed % len(sizes)], grain=12)
            add_unaltered(db, study, "real", picture, name=f"r{seed}", tags={"scene": str(seed)})
        study.pool_check = PoolCheck(pool_version=study.pool_version)  # spares each test the probe
        if opened:
            study_acts.open_(db, study)
    return study


def form_on(page, ending=""):
    """The address and hidden fields of the last form whose path has this ending."""
    forms = re.findall(r'<form [^>]*action="([^"]*)"[^>]*>(.*?)</form>', page.text, re.S)
    found = [(page.url.join(html.unescape(action)), inside) for action, inside in forms]
    url, inside = [form for form in found if form[0].path.endswith(ending)][-1]
    hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', inside)
    return url, {name: html.unescape(value) for name, value in hidden}


def submit(client, page, ending="", **fields):
    url, hidden = form_on(page, ending)
    return client.post(url, data=hidden | fields)


def at_once(*calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: call(), calls))


def send_photo(client, content, **fields):
    reply = client.post("/api/v1/photos", files={"photo": ("photo", content)}, data=fields)
    assert reply.status_code == 202, reply.text
    return f"/api/v1/photos/{reply.json()['id']}"


def erased_photo(client, work, seed=500):
    url = send_photo(client, encoded(blotches(seed)))
    work()
    assert client.post(f"{url}/erasures", json=DAB).status_code == 202
    work()
    return url


class Player:
    def __init__(self, client, study, **entry):
        self.client, self.home = client, f"/s/{study.slug}"
        client.get(self.home, params=entry)
        assert client.post(self.home, data=entry).status_code == 303

    def pairs(self):
        return self.client.post(f"{self.home}/pairs").raise_for_status().json()["pairs"]

    def answer(self, pair, choice="left", **more):
        guess = {"trial": pair["trial"], "choice": choice, "response_ms": 1500} | more
        return self.client.post(f"{self.home}/answers", json=guess)

    def play(self, count, right=None, **more):
        """`right` says from a trial's number whether to answer it correctly."""
        feedback = []
        while len(feedback) < count and (pairs := self.pairs()):
            choices = ["real", "fake"] if pairs[0]["url"] else ["left", "right"]
            if right and (target_side(pairs[0]) == choices[0]) != right(pairs[0]["number"]):
                choices.reverse()
            feedback.append(self.answer(pairs[0], choices[0], **more).raise_for_status().json())
        return feedback

    def page(self):
        return self.client.get(f"{self.home}/play", follow_redirects=True).text

    def submit(self, **answers):
        """Send the form of the current page or questions, and give the page that follows."""
        version = re.search(r'name="version" value="(\d+)"', self.page())[1]
        fields = answers | {"version": version}
        return self.client.post(f"{self.home}/play", data=fields, follow_redirects=True).text


def target_side(pair):
    with transaction() as db:
        return db.scalar(select(Trial.target_side).filter_by(token=pair["trial"]))


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def run_here(*arguments):
    """A command in this process, which spares it loading the models again."""
    with mock.patch.dict(os.environ):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    settings.cache_clear()
    return result


def finished(steps):
    """Run pausable work to its end."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def api_token(client):
    with transaction() as db:
        user = accounts.holder_of(db, client.cookies["session"], "session")
        return {"authorization": f"Bearer {accounts.issue(db, user, 'api', 'test')}"}

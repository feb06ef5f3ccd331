"""Pictures in a bucket, on moto's S3 server on the loopback address."""

import os
import subprocess
import sys

import httpx2
import pytest
from moto.server import ThreadedMotoServer

from app.ground.database import transaction
from app.ground.errors import NotFound, Unavailable
from app.ground.settings import settings
from app.media import store
from tests.conftest import PLAIN_ENVIRONMENT


@pytest.fixture
def bucket(empty_site, monkeypatch, configure, request):
    """Gives the server, the bucket's address, and the variables that lead to it."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint, name = f"http://127.0.0.1:{server.get_host_and_port()[1]}", f"b{id(request)}"
    httpx2.put(f"{endpoint}/{name}", trust_env=False).raise_for_status()
    variables = {
        "DEEPANGEL_MEDIA_URL": f"s3://{name}/site",
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ALLOW_HTTP": "true",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
    }
    for variable in [one for one in os.environ if one.startswith("AWS_")]:
        monkeypatch.delenv(variable)
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    configure()
    store._files.cache_clear()
    yield server, f"{endpoint}/{name}", variables
    store._files.cache_clear()
    server.stop()


def test_a_picture_is_stored_read_and_deleted_and_an_outage_is_explained(bucket):
    server, address, _ = bucket
    with transaction() as db:
        key = store.put(db, b"a picture")
    assert store.get(key) == b"a picture"
    assert f"site/{key[:2]}/{key}" in httpx2.get(address, trust_env=False).text
    with transaction() as db:
        store.release(db, key)
    with pytest.raises(NotFound):
        store.get(key)
    server.stop()
    with pytest.raises(Unavailable, match="cannot reach our pictures"):
        store.get(key)


def test_a_dot_env_file_can_hold_the_buckets_variables(bucket, tmp_path):
    _, address, variables = bucket
    # The endpoint and keys stay in the environment, so that a failure here asks no other host.
    in_file = {name: variables.pop(name) for name in ("DEEPANGEL_MEDIA_URL", "AWS_ALLOW_HTTP")}
    lines = [f"{name}={value}" for name, value in in_file.items()]
    lines += [f"DEEPANGEL_DATABASE_URL={settings().database_url}"]
    lines += [f"DEEPANGEL_REDIS_URL={settings().redis_url}"]
    (tmp_path / ".env").write_text("\r\n".join(lines), "utf-8-sig")
    plain = {k: v for k, v in PLAIN_ENVIRONMENT.items() if not k.startswith("AWS_")}
    environment = plain | variables | {"PYTHON_DOTENV_DISABLED": "0"}
    line = [sys.executable, "-m", "deepangel", "doctor"]
    subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, check=False)
    assert "site/probe" in httpx2.get(address, trust_env=False).text

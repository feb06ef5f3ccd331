"""Downloads from a local server that plays the hub or a maker's site, well and badly."""

import hashlib
import logging
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from app.ground.errors import Unavailable
from workers import catalogue, choosing, hub
from workers.catalogue import DETECTOR, ENCODER
from workers.detect.panel import Panel

CONTENT, REVISION = b"weights " * 1000, "a" * 40
SHA256 = hashlib.sha256(CONTENT).hexdigest()
FAULTS = ["refused", "refused after the first request", "cut short", "altered", "proxy"]


class Host(BaseHTTPRequestHandler):
    def do_HEAD(self):
        refused = self.server.fault == "refused" or (
            self.command == "GET" and self.server.fault == "refused after the first request"
        )
        self.send_response(403 if refused else 200)
        self.send_header("content-length", len(CONTENT))
        self.send_header("etag", f'"{SHA256}"')
        self.send_header("x-repo-commit", REVISION)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        faulty = {"cut short": CONTENT[:100], "altered": CONTENT.upper()}
        self.wfile.write(faulty.get(self.server.fault, CONTENT))

    def log_message(self, *_):
        pass


@pytest.fixture
def host(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Host)
    server.fault, server.url = None, f"http://127.0.0.1:{server.server_port}"
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr("time.sleep", lambda _: None)  # between the hub client's retries
    yield server
    server.shutdown()
    server.server_close()


def on_the_hub():
    return hub.HubWeights("maker/model", SHA256, REVISION, ("model.safetensors",))


@pytest.fixture(params=["hub cache", "hub folder", "web"])
def weights(request, host, tmp_path, configure, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    configure(model_dir="" if request.param == "hub cache" else tmp_path)
    return hub.WebWeights(f"{host.url}/a.pth", SHA256) if request.param == "web" else on_the_hub()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_download_says_so_and_spoils_no_later_one(weights, host, fault, monkeypatch):
    with monkeypatch.context() as patch:
        host.fault = fault
        if fault == "proxy":
            for name in ("no_proxy", "NO_PROXY"):
                patch.delenv(name, raising=False)
            patch.setenv("http_proxy", host.url.replace("http", "socks4"))
        with pytest.raises(Unavailable, match=r"download failed|arrived damaged"):
            weights.fetch()
    assert weights.local() is None
    host.fault = None
    assert weights.fetch().read_bytes() == CONTENT


def test_a_file_that_was_damaged_on_disk_is_downloaded_again(weights):
    weights.fetch().write_bytes(CONTENT[:100])
    assert weights.fetch().read_bytes() == CONTENT


@pytest.mark.parametrize("fault", ["cut short", "whole, but no model"])
def test_detection_and_the_lab_go_on_without_a_public_model(
    host, fault, tmp_path, configure, monkeypatch, caplog
):
    host.fault = fault
    choosing.choose(ENCODER, "dinov2-small")  # while the usual folder is still in use
    models = [
        model if model.run_with_real_weights else replace(model, downloads=(on_the_hub(),))
        for model in catalogue.MODELS
    ]
    monkeypatch.setattr(catalogue, "MODELS", models)
    configure(public_models=True, model_dir=tmp_path)
    with caplog.at_level(logging.INFO, "workers"):
        assert choosing.choose(ENCODER).name == "dinov2-small"
        assert len(Panel().detectors) == len(catalogue.models_for(DETECTOR)) - 1
    assert sum(line.startswith("Not using") for line in caplog.messages) == 2

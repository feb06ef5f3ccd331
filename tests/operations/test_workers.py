"""A worker's process: its restarts, and the device that it takes."""

import logging
import os
import re
import sys
import time
from functools import partial

import psutil
import pytest
import torch

from deepangel import supervisor
from tests.browser.server import wait_until
from workers import compute


@pytest.fixture
def supervised(monkeypatch):
    monkeypatch.setattr(supervisor, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(supervisor, "LONGEST_PAUSE", 0.04)
    started = []

    def start(work):
        started.append(supervisor.Supervisor(work))
        started[0].start()
        return started[0]

    yield start
    started[0].stop()


def test_a_killed_worker_is_replaced_and_none_is_left_behind(supervised):
    keeper = supervised(partial(time.sleep, 600))
    first = wait_until(lambda: keeper._worker and keeper._worker.pid)
    os.kill(first, 9)
    second = wait_until(lambda: (pid := keeper._worker.pid) != first and pid)
    assert keeper.has_failed.is_set() and psutil.pid_exists(second)
    keeper.stop()
    assert not psutil.pid_exists(second)


@pytest.mark.parametrize(
    ("healthy_after", "pauses"), [(60, ["0.01", "0.02", "0.04", "0.04"]), (0, ["0.01"] * 4)]
)
def test_the_pause_grows_only_while_workers_die_young(
    supervised, healthy_after, pauses, monkeypatch, caplog
):
    monkeypatch.setattr(supervisor, "HEALTHY_SECONDS", healthy_after)
    supervised(partial(sys.exit, 1))
    wait_until(lambda: len(caplog.messages) >= 4)
    assert re.findall(r"another in (\S+) s", caplog.text)[:4] == pauses


def test_a_gpu_that_cannot_run_a_kernel_costs_one_line(monkeypatch, caplog):
    def too_old(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with ...")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", too_old)
    with caplog.at_level(logging.INFO):
        assert compute.device.__wrapped__().type == "cpu"
    (line,) = caplog.messages
    assert line.startswith("Using the CPU") and line.endswith("no kernel image is available")


def test_torch_is_told_to_compile_no_kernels_as_it_runs():
    # By its private name, so that this fails if a later torch stops reading the variable.
    assert torch._native.common_utils.check_native_jit_disabled.__wrapped__()

"""No command leaves half a file, or overwrites one that it was not told to."""

import errno
import os
import stat
from pathlib import Path

import pytest

from app.ground.errors import Conflict, Unavailable
from app.ground.writing import DiskFull, Outputs, whole_file, write_whole
from tests.helpers import COFFEE, run_here, written


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_full_disk_is_named_and_leaves_the_earlier_file(tmp_path):
    written(tmp_path, {"a.csv": b"earlier"})
    with (
        pytest.raises(DiskFull, match=r"a\.csv: the disk is full"),
        whole_file(tmp_path / "a.csv") as file,
    ):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert contents(tmp_path) == {"a.csv": b"earlier"}


def test_files_that_belong_together_are_not_written_in_part(tmp_path, monkeypatch):
    def no_room(_):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    monkeypatch.setattr(os, "fsync", no_room)
    with pytest.raises(DiskFull):
        Outputs.of("erase", tmp_path).write({"a.png": b"photo", "masks/a.png": b"mask"})
    assert set(contents(tmp_path)) <= {".deepangel-results"}


def test_links_pipes_and_permissions_survive(tmp_path):
    (written(tmp_path, {"private": b"old"}) / "private").chmod(0o600)
    (tmp_path / "link").symlink_to("private")
    write_whole(tmp_path / "link", b"new")
    assert (tmp_path / "private").read_bytes() == b"new"
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_whole(tmp_path / "pipe", b"through")
    assert os.read(reader, 10) == b"through"
    os.close(reader)


def test_only_an_unedited_result_of_the_same_command_and_input_is_replaced(tmp_path):
    def run(command, source, project="first", **options):
        outputs = Outputs.of(command, tmp_path / project, tmp_path / project / source, **options)
        outputs.write({"report.html": os.urandom(8)})

    run("analyze", "pilot.csv")
    (tmp_path / "first").rename(tmp_path / "moved")
    run("analyze", "pilot.csv", "moved")
    for other in (("analyze", "main.csv"), ("lab", "pilot.csv")):
        with pytest.raises(Conflict):
            run(*other, "moved")
    (tmp_path / "moved/report.html").write_text("my notes")
    with pytest.raises(Conflict):
        run("analyze", "pilot.csv", "moved")
    run("analyze", "pilot.csv", "moved", overwrite=True)
    run("analyze", "pilot.csv", "moved")


def test_a_place_that_cannot_be_written_is_refused_beforehand(tmp_path):
    written(tmp_path, {"masks": b"a file"})
    with pytest.raises(Unavailable, match="masks is not a folder"):
        Outputs.of("erase", tmp_path).check("masks/a.png")


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("analyze . --out .", "results.json"),
        ("simulate", "simulated.csv"),
        ("benchmark . --out .", "results.csv"),
        ("calibrate .", "calibration.json"),
        ("lab . . --out .", "separation.csv"),
        ("train denoiser . --out .", "denoiser.safetensors"),
        ("train inpainter . --out .", "checkpoint.pt"),
    ],
)
def test_an_unrelated_file_stops_a_command_before_it_reads_anything(
    tmp_path, monkeypatch, line, name
):
    monkeypatch.chdir(written(tmp_path, {name: b"mine"}))
    with pytest.raises(Conflict, match=name):
        run_here(*line.split())
    assert contents(tmp_path) == {name: b"mine"}


@pytest.mark.parametrize("line", ["erase --object cup", "conjure"])
def test_an_unrelated_picture_fails_its_row(tmp_path, line):
    written(tmp_path, {f"{COFFEE.stem}.png": b"mine"})
    run = run_here(*line.split(), COFFEE, "--out", tmp_path)
    assert run.exit_code == 1 and "--overwrite" in run.stderr
    assert list(contents(tmp_path).values()) == [b"mine"]


def test_a_default_name_serves_twice_and_a_named_file_is_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(written(tmp_path, {"named.csv": b"old"}))
    for more in (["--seed", 1], [], ["--out", "named.csv"]):
        assert run_here("simulate", "--participants", 20, *more).exit_code == 0
    assert Path("named.csv").read_bytes() == Path("simulated.csv").read_bytes()

import csv
import io
import os

import numpy as np
import pytest
import timm
import torch
import torchvision
from PIL import Image
from safetensors.torch import save_file
from torchvision import transforms

from app.forensics.fingerprints import closest
from app.forensics.stats.calibration import name_of, shipped_calibrations
from app.ground.errors import Unavailable, UserError
from tests.helpers import blotches, bundled, encoded, run_here, written
from workers import compute
from workers.catalogue import MODELS
from workers.detect import traces
from workers.detect.checkpoints import load_network
from workers.detect.community import CommunityForensics
from workers.detect.laundering import laundered
from workers.detect.panel import Panel
from workers.detect.traces import TraceDetector

BUILT_IN = [model.name for model in MODELS if model.role.name == "detector" and model.shipped]
IMAGENET = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


def with_grid(picture):
    """The checkerboard that a generator's upsampling leaves."""
    rows, columns = np.indices(picture.shape[:2])
    return (
        (picture + 12 * ((rows // 2 + columns // 2) % 2)[..., None]).clip(0, 255).astype(np.uint8)
    )


def labelled_files(count, first=0):
    files = {}
    for seed in range(first, first + count):
        files[f"real/camera/{seed}.png"] = encoded(blotches(seed, (200, 200), grain=4))
        files[f"fake/grid/g{seed}.png"] = encoded(
            with_grid(blotches(seed + 500, (200, 200), grain=4))
        )
    return files


def test_the_shipped_calibration_is_of_the_shipped_weights_which_fit_their_budget():
    calibrated = [label for one in shipped_calibrations().values() for label in one.detectors]
    assert sorted(calibrated) == sorted(Panel(BUILT_IN).detectors)
    ours = [
        model for model in MODELS if model.role.name in ("detector", "denoiser") and model.shipped
    ]
    assert sum(model.shipped.stat().st_size for model in ours) < 24e6


def test_detect_tells_an_erasure_from_its_photo_and_goes_on_past_a_bad_file(tmp_path, eraser):
    from app.media.photos import Photo

    photo = bundled("coffee")
    hole = np.zeros(photo.shape[:2], bool)
    hole[20:330, 150:450] = True
    turned, exif = Image.fromarray(photo).transpose(Image.Transpose.ROTATE_90), Image.Exif()
    exif[0x0112] = 6
    files = {
        "a.png": encoded(photo),
        "b.png": encoded(eraser.fill(Photo(photo), hole).photo.pixels),
        "c.png": b"not a picture",
        "d.PNG": encoded(turned, exif=exif),
        "e.png": encoded(blotches(1, (16, 900))),
    }
    result = run_here("detect", written(tmp_path, files), "--csv")
    plain, erased, rotated, strip = csv.DictReader(io.StringIO(result.stdout))
    assert result.exit_code == 1 and list(plain)[:4] == ["file", "generated", "erased", "verdict"]
    assert set(BUILT_IN) <= set(plain)
    assert set(strip.values()) == {str(tmp_path / "e.png"), "too small to judge", ""}
    assert plain["verdict"] in ("likely real", "unsure") and erased["verdict"] == "likely edited"
    assert float(rotated["generated"]) == pytest.approx(float(plain["generated"]), abs=0.01)


def test_tiles_give_the_score_of_the_whole_picture(monkeypatch):
    (detector,) = Panel(["grag2021"]).detectors.values()
    picture = bundled("coffee")[:333, :501]
    (whole,) = detector.examine([picture])
    monkeypatch.setattr(traces, "TILE", 200)
    tiled, _ = detector.examine([picture, picture[:50]])
    assert tiled.score == pytest.approx(whole.score, abs=0.1)
    assert np.corrcoef(tiled.places.ravel(), whole.places.ravel())[0, 1] > 0.7


@pytest.mark.parametrize("kind", ["wang2020", "grag2021"])
def test_an_authors_resnet_scores_as_torchvision_does(tmp_path, kind, monkeypatch):
    monkeypatch.setattr(compute, "fast_dtype", lambda: torch.float32)
    torch.manual_seed(0)
    theirs, picture = torchvision.models.resnet50(num_classes=1).eval(), bundled("cat")[:48, :64]
    if kind == "grag2021":
        theirs.conv1.stride, theirs.maxpool.stride = (1, 1), 1
    weights = {f"module.{name}": value for name, value in theirs.state_dict().items()}
    torch.save({"model": weights, "best": np.float64(0.9)}, tmp_path / f"{kind}-progan.pth")
    expected = theirs(IMAGENET(transforms.ToTensor()(picture.copy()))[None]).item()
    (found,) = TraceDetector(tmp_path / f"{kind}-progan.pth").examine([picture])
    assert found.score == pytest.approx(expected, rel=1e-3)


def test_an_authors_xception_takes_class_zero_for_fake(tmp_path):
    whole = timm.create_model("legacy_xception").state_dict()
    parts = ("conv1.", "bn1.", "conv2.", "bn2.", "block1.", "block2.")
    weights = {name: value for name, value in whole.items() if name.startswith(parts)}
    weights |= {"convout.weight": torch.zeros(2, 256, 1, 1), "convout.bias": torch.tensor([2.0, 0])}
    torch.save({"state_dict": weights}, tmp_path / "patchforensics.pth")
    (found,) = TraceDetector(tmp_path / "patchforensics.pth").examine([blotches(0, (16, 16))])
    assert found.score == pytest.approx(2, abs=0.01)


def test_a_checkpoint_that_would_run_code_is_refused(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save({"model": Trap()}, tmp_path / "wang2020.pth")
    with pytest.raises(Unavailable, match="more than weights"):
        load_network(tmp_path / "wang2020.pth")
    assert not (tmp_path / "sprung").exists()


def test_community_forensics_prepares_a_picture_as_its_authors_do(tmp_path, monkeypatch):
    monkeypatch.setattr(compute, "fast_dtype", lambda: torch.float32)
    torch.manual_seed(0)
    vit, picture = timm.create_model("vit_small_patch16_384", num_classes=1).eval(), bundled("cat")
    save_file({f"vit.{k}": v for k, v in vit.state_dict().items()}, tmp_path / "model.safetensors")
    steps = transforms.Resize(440), transforms.CenterCrop(384), transforms.ToTensor(), IMAGENET
    expected = vit(transforms.Compose(steps)(Image.fromarray(picture))[None]).item()
    (found,) = CommunityForensics(tmp_path / "model.safetensors").examine([picture])
    assert found.score == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("size", [(100, 120), (200, 200), (3000, 170)])
def test_laundering_gives_the_papers_square(size):
    assert laundered(blotches(0, size), np.random.default_rng(0)).shape == (200, 200, 3)


def test_a_planted_trace_shows_in_the_spectrum_and_finds_its_fingerprint():
    spectrum = Panel().denoiser.spectrum
    photos = [bundled(name) for name in ("coffee", "rocket", "astronaut", "cat")]
    plain, marked = [spectrum(x) for x in photos], [spectrum(with_grid(x)) for x in photos]
    assert marked[0][96, 96] > 20 * plain[0][96, 96]
    known = {"plain": np.mean(plain[:3], 0), "grid": np.mean(marked[:3], 0)}
    assert [closest(plain[3], known), closest(marked[3], known)] == ["plain", "grid"]


def test_a_detector_trained_on_one_generator_is_measured_and_fused(tmp_path):
    train = written(tmp_path / "train", labelled_files(8) | {"fake/other/0.png": b"never read"})
    test, weights = written(tmp_path / "test", labelled_files(5, 100)), tmp_path / "weights"
    run_here(
        "train", "detector", "patchforensics", train, "--only=grid", "--steps=25", "--out", weights
    )
    with pytest.raises(UserError, match="other data"):
        run_here("train", "detector", "patchforensics", test, "--steps=25", "--out", weights)
    (weights / "patchforensics.safetensors").rename(weights / "patchforensics-grid.safetensors")
    chosen = "--detector=patchforensics-grid", "--detector=spec"
    run_here("benchmark", test, "--weights", weights, *chosen, "--out", tmp_path)
    rows = csv.DictReader(io.StringIO((tmp_path / "results.csv").read_text()))
    aucs = {row["detector"]: float(row["auc"]) for row in rows if row["condition"] == "clean"}
    assert aucs["patchforensics-grid"] == 1 and "fused" in aucs and "verdict" not in aucs
    assert "ROC curves" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["detector", "dinov2"], "dinov2"),
        (["detector", "grag2021"], "grag2021"),
        (["localiser", "--samples=3"], "localiser"),
    ],
)
def test_what_a_training_command_writes_replaces_the_built_in_detector(
    tmp_path, configure, words, name
):
    photos, out = written(tmp_path / "photos", labelled_files(2)), tmp_path / "out"
    built_in = list(Panel([name]).detectors)
    run_here("train", *words, photos, "--steps=2", "--out", out)
    configure(detector_dir=out)
    ((label, found),) = Panel([name]).examine([bundled("cat")[:160, :160]])[0].items()
    assert name_of(label) == name and [label] != built_in and np.isfinite(found.score)

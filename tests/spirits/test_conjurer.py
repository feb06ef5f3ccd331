import json
from dataclasses import replace

import numpy as np
import pytest
import torch
import torchvision
from safetensors import safe_open
from safetensors.torch import load_file

from app.ground.errors import UserError
from app.media.encoding import AI_EDITED
from app.media.photos import Photo, decode
from deepangel import training_pairs
from tests.helpers import blotches, bundled, encoded, run_here, with_patch, written
from workers import hub, training
from workers.arrays import resized, size_of
from workers.catalogue import CONJURER
from workers.choosing import choose
from workers.conjure import train
from workers.conjure.conjurer import Conjurer
from workers.conjure.network import Discriminators, Generator
from workers.conjure.presets import PRESETS

TINY = replace(
    PRESETS["paper"], side=64, widths=(8, 16), global_blocks=1, local_blocks=1, judge_width=4
)
PAIRS = [(blotches(seed), with_patch(blotches(seed))[0]) for seed in range(2)]


def test_a_spirit_appears_where_a_person_was_erased_and_nowhere_far(eraser):
    photo = Photo(bundled("photographer"))
    erased = eraser.erase(photo, eraser.survey(photo, "person"), "person")
    spirit = choose(CONJURER).model.summon(erased.photo)
    presence = resized(spirit.presence, size_of(erased.mask))
    assert presence[erased.mask].mean() > max(0.2, 4 * presence[~erased.mask].mean())
    assert (spirit.photo.pixels == erased.photo.pixels)[presence == 0].mean() > 0.999


def test_the_command_takes_any_photo_and_labels_it(tmp_path):
    files = {
        "a.jpg": encoded(bundled("rocket"), "JPEG"),
        "strip.png": encoded(blotches(0, (900, 16))),
    }
    assert run_here("conjure", written(tmp_path / "in", files), "--out", tmp_path).exit_code == 0
    before, after = decode(tmp_path / "in/a.jpg").pixels, decode(tmp_path / "a.png").pixels
    changed = (before != after).any(2)
    assert 0.005 < changed.mean() < 0.6
    assert changed.any(1).sum() > changed.any(0).sum(), "the figure stands upright"
    assert AI_EDITED.encode() in (tmp_path / "a.png").read_bytes()
    assert decode(tmp_path / "strip.png").size == (900, 16)


def test_the_papers_preset_has_the_papers_numbers():
    paper = PRESETS["paper"]
    assert (paper.side, paper.epochs, paper.batch, paper.perception) == (1024, 200, 4, "vgg")
    assert [train.rate_at(x) for x in (0, 0.5, 0.75, 1)] == [2e-4, 2e-4, 1e-4, 0]
    with torch.device("meta"):
        colour, _ = Generator(paper)(pictures := torch.zeros(1, 3, 1024, 1024))
        verdicts = [scale[-1].shape[2] for scale in Discriminators(64)(pictures, colour)]
    assert verdicts == [131, 67, 35]
    drawn = torch.cat([x.flatten() for x in Generator(PRESETS["cpu"]).parameters() if x.ndim == 4])
    assert drawn.std().item() == pytest.approx(0.02, rel=0.02)


def test_the_global_generator_trains_first_and_a_resumed_run_equals_an_unbroken_one(
    tmp_path, monkeypatch
):
    """On VGG's architecture with stand-in weights, as the real ones are a large download."""
    vgg = torchvision.models.vgg19
    with torch.device("meta"):
        shapes = vgg().state_dict()
    stand_in = {k: torch.full((1,), 0.01).expand(v.shape) for k, v in shapes.items()}
    torch.save(stand_in, tmp_path / "vgg.pth")
    monkeypatch.setattr(hub.WebWeights, "fetch", lambda _: tmp_path / "vgg.pth")
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    preset, rate_at = replace(TINY, epochs=5, batch=2), train.rate_at
    whole = load_file(train.train_conjurer(PAIRS, preset, tmp_path / "whole", 0))

    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(train, "rate_at", lambda progress: rate_at(progress) / (progress < 0.4))
        train.train_conjurer(PAIRS, preset, tmp_path / "parts", 0)
    early = torch.load(tmp_path / "parts/checkpoint.pt")["generator"]
    torch.manual_seed(0)
    start = Generator(preset).state_dict()
    moved = {name.split(".")[0] for name in start if not start[name].equal(early[name])}
    assert moved == {"whole", "paint_whole"}

    resumed = train.train_conjurer(PAIRS, preset, tmp_path / "parts", 0)
    assert all(whole[name].equal(value) for name, value in load_file(resumed).items())
    assert len(list(resumed.parent.glob("samples-*.png"))) == 5
    assert Conjurer(resumed).summon(Photo(PAIRS[0][1])).photo.size == (320, 240)


def test_pairs_are_filtered_by_class_and_rating(tmp_path):
    rows = "File;Erased;Object;Rating\n0a.png;0b.png;Person;2\n"
    rows += "1a.png;1b.png;person;5\n0a.png;1b.png;dog;1"
    files = {
        f"{i}{side}.png": encoded(x)
        for i, pair in enumerate(PAIRS)
        for side, x in zip("ab", pair, strict=True)
    }
    listed = training_pairs.in_folder(written(tmp_path, files | {"manifest.csv": rows.encode()}))
    assert [pair.erased.name for pair in training_pairs.filtered(listed, "person", 3)] == ["0b.png"]
    with pytest.raises(UserError, match="None of the 3 pairs"):
        training_pairs.filtered(listed, "cat", None)
    run_here(
        "train", "conjurer", tmp_path, "--object=person", "--epochs=2", "--out", tmp_path / "out"
    )
    with safe_open(tmp_path / "out/conjurer.safetensors", "pt") as file:
        assert json.loads(file.metadata()["preset"])["epochs"] == 2
    assert np.less((tmp_path / "out/conjurer.safetensors").stat().st_size, 6e6)

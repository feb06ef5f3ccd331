"""The adapters for public models, on the real libraries with stand-in weights."""

import dataclasses
import hashlib
import logging
import pickle
from dataclasses import replace

import numpy as np
import onnx
import onnx.parser
import pytest
import torch
from torchvision.models.detection import maskrcnn_resnet50_fpn_v2

from app.ground.errors import Unavailable
from tests.eraser.mask_checks import assert_dogs_fill_their_boxes
from tests.helpers import blotches
from workers import catalogue, choosing, comparing, compute, hub, pretrained, self_checks
from workers.catalogue import INPAINTER
from workers.inpaint.onnx_models import Lama, MiGan
from workers.inpaint.windows import fill
from workers.segment.mask_rcnn import TorchvisionSegmenter, arrays_in

# Each paints the hole, as its own convention marks it, in the mean colour of the rest.
# Like its maker's pipeline, MI-GAN's then blends its input over the hole's rim.
LAMA = """
lama (float[N,3,512,512] image, float[N,1,512,512] mask) => (float[N,3,512,512] output)
<float one = {1}, float full = {255}> {
    keep = Sub(one, mask)
    known = Mul(image, keep)
    total = GlobalAveragePool(known)
    share = GlobalAveragePool(keep)
    mean = Div(total, share)
    patch = Mul(mean, mask)
    whole = Add(known, patch)
    output = Mul(whole, full)
}"""
MIGAN = """
migan (uint8[1,3,H,W] image, uint8[1,1,H,W] mask) => (uint8[1,3,H,W] result)
<float one = {1}, float full = {255}> {
    colours = Cast<to=1>(image)
    levels = Cast<to=1>(mask)
    keep = Div(levels, full)
    known = Mul(colours, keep)
    total = GlobalAveragePool(known)
    share = GlobalAveragePool(keep)
    mean = Div(total, share)
    grown = MaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>(keep)
    soft = AveragePool<kernel_shape=[5,5], pads=[2,2,2,2]>(grown)
    hole = Sub(one, soft)
    patch = Mul(mean, hole)
    given = Mul(colours, soft)
    whole = Add(given, patch)
    result = Cast<to=2>(whole)
}"""


def saved_graph(text, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]>{text}'), path)
    return path


@pytest.mark.parametrize(
    ("adapter", "graph"), [(Lama, LAMA), (MiGan, MIGAN)], ids=["lama", "migan"]
)
@pytest.mark.parametrize("side", [300, 1500])
def test_polarity_range_and_colour_order(adapter, graph, side, tmp_path):
    photo = np.full((side, side + 200, 3), (200, 90, 30), np.uint8)
    hole = np.zeros(photo.shape[:2], bool)
    hole[side // 3 : 2 * side // 3, side // 3 : 2 * side // 3] = True
    photo[hole] = 255
    filled = fill(adapter(saved_graph(graph, tmp_path / "model.onnx")), photo, hole)
    assert np.abs(filled.astype(int) - (200, 90, 30)).max() <= 2


@pytest.fixture
def local_lama(tmp_path, configure, monkeypatch, eraser):
    """A model folder with a stand-in for LaMa, and no network."""
    builtin = eraser.inpainter
    pretrained.dinov2()  # the self-check's judge
    path = saved_graph(LAMA, tmp_path / hub.LAMA.source / hub.LAMA.files[0])
    pinned = replace(hub.LAMA, sha256=hashlib.sha256(path.read_bytes()).hexdigest())
    models = [replace(m, downloads=(pinned,)) if m.name == "lama" else m for m in catalogue.MODELS]
    monkeypatch.setattr(catalogue, "MODELS", models)
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    uncached = choosing.load.__wrapped__
    monkeypatch.setattr(choosing, "load", lambda m, *r: builtin if m.shipped else uncached(m, *r))
    configure(model_dir=tmp_path, inpainter="", public_models=True)
    return path


@pytest.mark.parametrize(
    ("device", "setting", "public"),
    [("cpu", "", False), ("cpu", True, True), ("cuda", "", True), ("cuda", False, False)],
)
def test_models_that_we_never_ran_are_defaults_only_on_a_gpu_or_by_choice(
    device, setting, public, configure, monkeypatch
):
    configure(public_models=setting)
    monkeypatch.setattr(compute, "device", lambda: torch.device(device))
    defaults = [m for m in catalogue.MODELS if m.name in choosing.defaults_for(m.role)]
    untried = {model.name for model in defaults if not model.run_with_real_weights}
    assert untried == (
        {"detectron2", "torchvision", "lama", "commfor", "clip"} if public else set()
    )


def test_lama_is_preferred_when_its_self_check_is_no_worse(local_lama, monkeypatch):
    monkeypatch.setattr(self_checks, "perceived_fill_error", lambda model: 0.1)
    assert choosing.choose(INPAINTER).label.startswith("lama@")


def test_a_model_that_fills_worse_is_passed_over(local_lama, caplog, monkeypatch):
    with caplog.at_level(logging.INFO):
        assert choosing.choose(INPAINTER).label.startswith("builtin@")
    assert "LaMa failed its self-check" in caplog.text
    monkeypatch.setattr(Lama, "__init__", lambda *_: pytest.fail("it was opened again"))
    assert choosing.choose(INPAINTER).name == "builtin"


def test_a_self_check_runs_once_for_each_set_of_weights_and_device(local_lama, monkeypatch):
    checked = []
    monkeypatch.setattr(
        self_checks, "perceived_fill_error", lambda model: checked.append(model) or 0.1
    )
    for _ in range(2):
        choosing.choose(INPAINTER, "lama")
    assert len(checked) == 1
    monkeypatch.setattr(compute, "device_name", lambda: "GPU (another)")
    choosing.choose(INPAINTER, "lama")
    assert len(checked) == 2


def test_the_log_names_the_device_that_a_model_is_on(local_lama, monkeypatch, caplog):
    monkeypatch.setattr(self_checks, "perceived_fill_error", lambda model: 0.1)
    monkeypatch.setattr(compute, "device", lambda: torch.device("cuda"))
    monkeypatch.setattr(compute, "device_name", lambda: "GPU (big)")
    choosing._announce.cache_clear()
    with caplog.at_level(logging.INFO):
        label = choosing.choose(INPAINTER).label
    assert caplog.messages == [f"The inpainter is {label}, on the CPU."]


def test_a_model_that_cannot_be_had_is_passed_over_unless_it_was_named(
    local_lama, configure, caplog
):
    local_lama.unlink()
    with caplog.at_level(logging.INFO):
        assert choosing.choose(INPAINTER).label.startswith("builtin@")
    assert sum("LaMa" in line for line in caplog.messages) == 1
    configure(inpainter="lama")
    with pytest.raises(Unavailable, match="not on this machine"):
        choosing.choose(INPAINTER)


def test_weights_with_the_wrong_checksum_are_not_loaded(local_lama, configure):
    local_lama.write_bytes(local_lama.read_bytes() + b"\0")
    configure(inpainter="lama")
    with pytest.raises(Unavailable, match="checksum"):
        choosing.choose(INPAINTER)


def test_torchvision_boxes_colours_labels_and_mask_size(tmp_path):
    torch.manual_seed(0)
    weights = maskrcnn_resnet50_fpn_v2().state_dict()
    for name, value in weights.items():
        if name.startswith(
            (
                "roi_heads.box_predictor",
                "roi_heads.mask_predictor.mask_fcn_logits",
                "rpn.head.bbox_pred",
            )
        ):
            value.zero_()
    weights["roi_heads.box_predictor.cls_score.bias"][18] = 20  # a dog, among COCO's 91 slots
    weights["roi_heads.mask_predictor.mask_fcn_logits.bias"][18] = 20
    torch.save(weights, tmp_path / "weights.pth")
    segmenter = TorchvisionSegmenter(tmp_path / "weights.pth")
    segmenter.network.transform.min_size = (128,)
    segmenter.network.rpn._post_nms_top_n["testing"] = 4
    inputs = []
    segmenter.network.register_forward_pre_hook(lambda _, given: inputs.append(given[0][0]))

    picture = blotches(3, (320, 192))
    found = segmenter.find(picture, {"dog": 0.5})
    assert np.allclose(inputs[0].permute(1, 2, 0).cpu() * 255, picture, atol=0.01)
    assert_dogs_fill_their_boxes(found, picture)
    assert segmenter.find(picture, {"cat": 0.5}) == []


@pytest.mark.parametrize(
    "content", [pickle.dumps({"model": print}), pickle.dumps({"model": {"w": np.ones(99)}})[:-99]]
)
def test_a_pickle_that_is_cut_short_or_holds_more_than_arrays_is_discarded(content, tmp_path):
    (path := tmp_path / "weights.pkl").write_bytes(content)
    with pytest.raises(pickle.UnpicklingError):
        arrays_in(path)
    assert not path.exists()


def test_in_a_comparison_a_blur_loses():
    blur, ours = (comparing.measured("inpainter", name) for name in ("blur", "builtin"))
    assert ours.error < 0.8 * blur.error
    slower_twin = dataclasses.replace(ours, name="twin", seconds=2 * ours.seconds)
    assert comparing.best([blur, slower_twin, ours], "inpainter") is ours
    assert comparing.contact_sheet([blur, ours]).shape[0] == 3 * (comparing.CELL + comparing.LABEL)

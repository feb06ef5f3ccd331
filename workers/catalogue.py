"""Every model that the product can run, best first for each job."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from app.lab.limits import ENCODERS
from workers import hub

Task = Literal["segmenter", "inpainter", "detector", "denoiser", "encoder", "conjurer"]
SHIPPED = Path(__file__).parent / "weights"


@dataclass(frozen=True)
class Model:
    task: Task
    name: str
    title: str
    licence: str
    loader: str
    downloads: tuple[hub.HubWeights | hub.WebWeights, ...]
    run_with_real_weights: bool
    default_on: tuple[str, ...] = ("cuda", "cpu")
    shipped: Path | None = None
    needs_package: str | None = None


def _ours(task: Task, name: str, title: str, loader: str, *downloads: hub.HubWeights) -> Model:
    shipped = SHIPPED / f"{name}.safetensors"
    return Model(task, name, title, "MIT", loader, downloads, True, shipped=shipped)


_TRACES = "workers.detect.traces:TraceDetector"
_ENCODER = "workers.embed.encoders:Network"

MODELS = (
    Model(
        "segmenter",
        "detectron2",
        "Mask R-CNN R50-FPN 3x",
        "CC BY-SA 3.0",
        "workers.segment.mask_rcnn:Detectron2Segmenter",
        (hub.DETECTRON2_MASK_RCNN,),
        default_on=("cuda",),
        run_with_real_weights=False,
        needs_package="detectron2",
    ),
    Model(
        "segmenter",
        "torchvision",
        "Mask R-CNN R50-FPN v2",
        "BSD-3-Clause",
        "workers.segment.mask_rcnn:TorchvisionSegmenter",
        (hub.TORCHVISION_MASK_RCNN,),
        default_on=("cuda",),
        run_with_real_weights=False,
    ),
    Model(
        "segmenter",
        "builtin",
        "DETR and our mask head",
        "MIT, on Apache-2.0 networks",
        "workers.segment.builtin:BuiltinSegmenter",
        (hub.DETR, hub.DINOV2),
        run_with_real_weights=True,
        shipped=SHIPPED / "masks.safetensors",
    ),
    Model(
        "inpainter",
        "lama",
        "LaMa",
        "Apache-2.0",
        "workers.inpaint.onnx_models:Lama",
        (hub.LAMA,),
        run_with_real_weights=False,
    ),
    Model(
        "inpainter",
        "migan",
        "MI-GAN",
        "MIT",
        "workers.inpaint.onnx_models:MiGan",
        (hub.MIGAN,),
        default_on=(),
        run_with_real_weights=False,
    ),
    Model(
        "inpainter",
        "builtin",
        "Our GAN and patch synthesis",
        "MIT, on an Apache-2.0 network",
        "workers.inpaint.builtin:BuiltinInpainter",
        (hub.RESNET18,),
        run_with_real_weights=True,
        shipped=SHIPPED / "inpainter.safetensors",
    ),
    _ours(
        "detector", "dinov2", "Our head on DINOv2", "workers.detect.dino:DinoDetector", hub.DINOV2
    ),
    _ours("detector", "grag2021", "Grag2021, smaller", _TRACES),
    _ours("detector", "wang2020", "Wang2020, smaller", _TRACES),
    _ours("detector", "patchforensics", "PatchForensics", _TRACES),
    _ours("detector", "spec", "Spec, smaller", _TRACES),
    Model(
        "detector",
        "commfor",
        "Community Forensics",
        "MIT",
        "workers.detect.community:CommunityForensics",
        (hub.COMMUNITY_FORENSICS,),
        run_with_real_weights=False,
    ),
    _ours(
        "detector",
        "localiser",
        "Our erasure localiser",
        "workers.detect.localiser:Localiser",
        hub.DINOV2,
    ),
    _ours("denoiser", "denoiser", "Our small DnCNN", "workers.detect.denoiser:Denoiser"),
    _ours(
        "conjurer",
        "conjurer",
        "Our small pix2pixHD",
        "workers.conjure.conjurer:Conjurer",
        hub.DINOV2,
    ),
    Model("encoder", "clip", ENCODERS["clip"], "MIT", _ENCODER, (hub.CLIP,), False),
    Model(
        "encoder",
        "dinov2-small",
        ENCODERS["dinov2-small"],
        "Apache-2.0",
        _ENCODER,
        (hub.DINOV2,),
        True,
    ),
    Model("encoder", "vit", ENCODERS["vit"], "Apache-2.0", _ENCODER, (hub.VIT,), True),
)


def models_for(task: Task) -> dict[str, Model]:
    return {model.name: model for model in MODELS if model.task == task}

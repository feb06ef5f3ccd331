"""Every model that the product can run, best first for each role. Reading it needs no torch."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from app.lab.limits import ENCODERS
from workers import hub

if TYPE_CHECKING:
    from workers.conjure.conjurer import Conjurer
    from workers.detect.denoiser import Denoiser
    from workers.detect.evidence import Detector
    from workers.embed.encoders import Network
    from workers.inpaint.windows import Inpainter
    from workers.segment.instances import Segmenter

SHIPPED = Path(__file__).parent / "weights"
Interface = TypeVar("Interface")


@dataclass(frozen=True)
class Role(Generic[Interface]):
    """`self_check` names a function that gives a model's error on bundled photos."""

    name: str
    self_check: str | None = None
    worst_error: float = 0


@dataclass(frozen=True)
class Model(Generic[Interface]):
    """`loader` names a class that takes the weights: `shipped`, or else the first download."""

    role: Role[Interface]
    name: str
    title: str
    licence: str
    loader: str
    downloads: tuple[hub.Weights, ...]
    default: Literal["always", "on a GPU", "never"]
    run_with_real_weights: bool = False
    shipped: Path | None = None
    needs_package: str | None = None

    @property
    def is_installed(self) -> bool:
        return not self.needs_package or find_spec(self.needs_package) is not None


SEGMENTER: "Role[Segmenter]" = Role("segmenter", "self_checks:missed_people")
INPAINTER: "Role[Inpainter]" = Role(
    "inpainter", "self_checks:perceived_fill_error", worst_error=0.8
)
DETECTOR: "Role[Detector]" = Role("detector")
DENOISER: "Role[Denoiser]" = Role("denoiser")
CONJURER: "Role[Conjurer]" = Role("conjurer")
ENCODER: "Role[Network]" = Role("encoder")


def _ours(
    role: Role[Any], name: str, title: str, loader: str, *bases: hub.HubWeights, file: str = ""
) -> Model[Any]:
    licence = "MIT, on Apache-2.0 networks" if bases else "MIT"
    shipped = SHIPPED / f"{file or name}.safetensors"
    return Model(role, name, title, licence, loader, bases, "always", True, shipped)


_TRACES, _ENCODER = "detect.traces:TraceDetector", "embed.encoders:Network"

# fmt: off
MODELS: tuple[Model[Any], ...] = (
    Model(SEGMENTER, "detectron2", "Mask R-CNN R50-FPN 3x", "CC BY-SA 3.0",
          "segment.mask_rcnn:Detectron2Segmenter", (hub.DETECTRON2_MASK_RCNN,), "on a GPU",
          needs_package="detectron2"),
    Model(SEGMENTER, "torchvision", "Mask R-CNN R50-FPN v2", "BSD-3-Clause",
          "segment.mask_rcnn:TorchvisionSegmenter", (hub.TORCHVISION_MASK_RCNN,), "on a GPU"),
    _ours(SEGMENTER, "builtin", "DETR and our mask head",
          "segment.builtin:BuiltinSegmenter", hub.DETR, hub.DINOV2, file="masks"),

    Model(INPAINTER, "lama", "LaMa", "Apache-2.0",
          "inpaint.onnx_models:Lama", (hub.LAMA,), "on a GPU"),
    Model(INPAINTER, "migan", "MI-GAN", "MIT",
          "inpaint.onnx_models:MiGan", (hub.MIGAN,), "never"),
    _ours(INPAINTER, "builtin", "Our GAN and patch synthesis",
          "inpaint.builtin:BuiltinInpainter", hub.RESNET18, hub.DINOV2, file="inpainter"),

    _ours(DETECTOR, "dinov2", "Our head on DINOv2", "detect.dino:DinoDetector", hub.DINOV2),
    _ours(DETECTOR, "grag2021", "Grag2021, smaller", _TRACES),
    _ours(DETECTOR, "wang2020", "Wang2020, smaller", _TRACES),
    _ours(DETECTOR, "patchforensics", "PatchForensics", _TRACES),
    _ours(DETECTOR, "spec", "Spec, smaller", _TRACES),
    Model(DETECTOR, "commfor", "Community Forensics", "MIT",
          "detect.community:CommunityForensics", (hub.COMMUNITY_FORENSICS,), "on a GPU"),
    _ours(DETECTOR, "localiser", "Our erasure localiser", "detect.localiser:Localiser", hub.DINOV2),

    _ours(DENOISER, "denoiser", "Our small DnCNN", "detect.denoiser:Denoiser"),
    _ours(CONJURER, "conjurer", "Our small pix2pixHD", "conjure.conjurer:Conjurer", hub.DINOV2),

    Model(ENCODER, "clip", ENCODERS["clip"], "MIT", _ENCODER, (hub.CLIP,), "on a GPU"),
    Model(ENCODER, "dinov2-small", ENCODERS["dinov2-small"], "Apache-2.0",
          _ENCODER, (hub.DINOV2,), "always", run_with_real_weights=True),
    Model(ENCODER, "vit", ENCODERS["vit"], "Apache-2.0",
          _ENCODER, (hub.VIT,), "never", run_with_real_weights=True),
)
# fmt: on


def models_for(role: Role[Interface]) -> dict[str, Model[Interface]]:
    return {model.name: model for model in MODELS if model.role == role}

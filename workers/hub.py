"""Public weights: where each comes from, pinned by revision and checksum, and how to get it."""

import hashlib
import logging
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import httpx2
from huggingface_hub import constants, hf_hub_download, hf_hub_url, try_to_load_from_cache
from platformdirs import user_cache_path

from app.ground.errors import Unavailable, reason_of
from app.ground.settings import settings
from app.ground.writing import whole_file

log = logging.getLogger(__name__)

# The hub's client retries for minutes, so one quick request first asks whether to start.
REACH_SECONDS = 3
STALL_SECONDS = 30


def own_folder() -> Path:
    return settings().model_dir or user_cache_path("deepangel")


@dataclass(frozen=True)
class Weights(ABC):
    source: str
    sha256: str

    @abstractmethod
    def local(self) -> Path | None: ...

    @abstractmethod
    def _download(self, *, afresh: bool) -> None: ...

    def fetch(self) -> Path:
        """A damaged file is downloaded again, and a damaged download is not kept."""
        if (found := self.local()) and self._is_sound(found):
            return found
        lack = (
            f"{found} does not match its checksum"
            if found
            else f"{self.source} is not on this machine"
        )
        if constants.HF_HUB_OFFLINE:
            raise Unavailable(f"{lack}, and HF_HUB_OFFLINE is set")
        try:
            self._download(afresh=found is not None)
        except Exception as error:  # proxies, disks and two clients each fail in ways of their own
            raise Unavailable(f"{lack}, and its download failed: {reason_of(error)}") from error
        if (found := self.local()) and self._is_sound(found):
            return found
        if found:
            found.resolve().unlink()  # the hub's cache holds a link to it
        raise Unavailable(f"{self.source} arrived damaged: it does not match its checksum")

    def _is_sound(self, path: Path) -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest().startswith(self.sha256)


@dataclass(frozen=True)
class HubWeights(Weights):
    """Files in a Hugging Face repository. The checksum is that of the first, the weights."""

    revision: str
    files: tuple[str, ...]

    def local(self) -> Path | None:
        if folder := settings().model_dir:
            found = [folder / self.source / file for file in self.files]
        else:
            cached = (
                try_to_load_from_cache(self.source, f, revision=self.revision) for f in self.files
            )
            found = [Path(path if isinstance(path, str) else "") for path in cached]
        return found[0] if all(path.is_file() for path in found) else None

    def _download(self, *, afresh: bool) -> None:
        url = hf_hub_url(self.source, self.files[0], revision=self.revision)
        if (reply := httpx2.head(url, timeout=REACH_SECONDS)).is_error:
            reply.raise_for_status()
        folder = settings().model_dir
        target = folder / self.source if folder else None
        for file in self.files:
            hf_hub_download(
                self.source, file, revision=self.revision, local_dir=target, force_download=afresh
            )


class WebWeights(Weights):
    """One file on its maker's server. Makers put the start of its SHA-256, if any, in its name."""

    @property
    def _path(self) -> Path:
        return own_folder() / self.source.rsplit("/")[-1]

    def local(self) -> Path | None:
        return self._path if self._path.is_file() else None

    def _download(self, *, afresh: bool) -> None:
        timeout = httpx2.Timeout(STALL_SECONDS, connect=REACH_SECONDS)
        with httpx2.stream("GET", self.source, timeout=timeout, follow_redirects=True) as reply:
            reply.raise_for_status()
            log.info("Downloading %s", self.source)
            with whole_file(self._path) as file:
                file.writelines(reply.iter_bytes())


_TRANSFORMERS_FILES = ("model.safetensors", "config.json")

RESNET18 = HubWeights(
    "timm/resnet18.a1_in1k",
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    ("model.safetensors",),
)
RESNET34 = HubWeights(
    "timm/resnet34.a1_in1k",
    "829a220f9529d2b1ffdc8719d3273463001e0daf411eaf1916865d9db62c0ed2",
    "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf",
    ("model.safetensors",),
)
RESNET50 = HubWeights(
    "timm/resnet50.a1_in1k",
    "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    "767268603ca0cb0bfe326fa87277f19c419566ef",
    ("model.safetensors",),
)
DETR = HubWeights(
    "facebook/detr-resnet-50",
    "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    _TRANSFORMERS_FILES,
)
DINOV2 = HubWeights(
    "facebook/dinov2-small",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    _TRANSFORMERS_FILES,
)
CLIP = HubWeights(
    "openai/clip-vit-large-patch14-336",
    "c6032c2e0caae3dc2d4fba35535fa6307dbb49df59c7e182b1bc4b3329b81801",
    "ce19dc912ca5cd21c8a653c79e251e808ccabcd1",
    ("pytorch_model.bin", "config.json"),
)
VIT = HubWeights(
    "google/vit-base-patch16-224",
    "1cea07110a4a47edc51420b2dda6f3b8b58e7256e8f44b4ea6aa9696162ccb5d",
    "3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3",
    _TRANSFORMERS_FILES,
)
COMMUNITY_FORENSICS = HubWeights(
    "OwensLab/commfor-model-384",
    "b89f36275f3bf5e2b040eee36597a8f19db051bff9a473a9cf7b2466284fb387",
    "6076002bf0d9dd37537f965ee2f06f826c333b61",
    ("model.safetensors",),
)
LAMA = HubWeights(
    "Carve/LaMa-ONNX",
    "1faef5301d78db7dda502fe59966957ec4b79dd64e16f03ed96913c7a4eb68d6",
    "c3c0c9e468934d62e79c329e35d82dd09ff8c444",
    ("lama_fp32.onnx",),
)
MIGAN = HubWeights(
    "andraniksargsyan/migan",
    "6f1f3530a1a2324b19752018ce756088b07973cda8d7d890034ace5c8a48c40b",
    "406830d0fa60666da0071c342ad2fbc8f30c5c64",
    ("migan_pipeline_v2.onnx",),
)
TORCHVISION_MASK_RCNN = WebWeights(
    "https://download.pytorch.org/models/maskrcnn_resnet50_fpn_v2_coco-73cbd019.pth", "73cbd019"
)
VGG19 = WebWeights("https://download.pytorch.org/models/vgg19-dcbb9e9d.pth", "dcbb9e9d")
# Its maker publishes no SHA-256, so its loader admits nothing but arrays.
DETECTRON2_MASK_RCNN = WebWeights(
    "https://dl.fbaipublicfiles.com/detectron2/COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_3x"
    "/137849600/model_final_f10217.pkl",
    "",
)

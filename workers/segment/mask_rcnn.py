"""Public Mask R-CNN models, through torchvision and through detectron2."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torchvision.models.detection import maskrcnn_resnet50_fpn_v2

from app.ground.objects import CLASS_OF_COCO_ID, CLASSES
from app.media.photos import Pixels
from workers import compute
from workers.segment.instances import Instance

LOWEST_SCORE = 0.3


def _half_precision_on_gpu() -> torch.autocast:
    # fp16 and not bf16: box coordinates need the extra digits.
    return torch.autocast("cuda", torch.float16, enabled=compute.device().type == "cuda")


def _wanted(
    names: list[str], scores: Tensor, boxes: Tensor, masks: Tensor, thresholds: Mapping[str, float]
) -> list[Instance]:
    found = zip(names, scores.tolist(), boxes.tolist(), masks.cpu().numpy(), strict=True)
    return [
        Instance(name, score, tuple(box), mask)
        for name, score, box, mask in found
        if name in thresholds and score >= thresholds[name] and mask.any()
    ]


class TorchvisionSegmenter:
    """Takes RGB in 0–1, and labels with COCO's 91 slots."""

    def __init__(self, weights: Path) -> None:
        self.network = maskrcnn_resnet50_fpn_v2(box_score_thresh=LOWEST_SCORE)
        self.network.load_state_dict(torch.load(weights, "cpu", weights_only=True))
        self.network.to(compute.device()).eval()

    @torch.no_grad()
    def find(self, picture: Pixels, thresholds: Mapping[str, float]) -> list[Instance]:
        with _half_precision_on_gpu():
            (found,) = self.network(list(compute.as_tensor(picture) / 255))
        names = [CLASS_OF_COCO_ID.get(label, "") for label in found["labels"].tolist()]
        return _wanted(
            names, found["scores"], found["boxes"], found["masks"][:, 0] > 0.5, thresholds
        )


class Detectron2Segmenter:
    """Takes BGR in 0–255, and labels with 80 consecutive numbers."""

    CONFIG = "COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_3x.yaml"

    def __init__(self, weights: Path) -> None:
        from detectron2 import model_zoo
        from detectron2.engine import DefaultPredictor

        config = model_zoo.get_config(self.CONFIG, trained=False)
        config.MODEL.WEIGHTS = ""
        config.MODEL.DEVICE = compute.device().type
        config.MODEL.ROI_HEADS.SCORE_THRESH_TEST = LOWEST_SCORE
        self.predictor = DefaultPredictor(config)
        arrays = arrays_in(weights)
        # Indexing by the network's own names fails loudly on a file that lacks any of them.
        network = self.predictor.model
        network.load_state_dict({name: torch.tensor(arrays[name]) for name in network.state_dict()})

    def find(self, picture: Pixels, thresholds: Mapping[str, float]) -> list[Instance]:
        with _half_precision_on_gpu():
            found = self.predictor(picture[..., ::-1].copy())["instances"]
        names = [CLASSES[label] for label in found.pred_classes.tolist()]
        return _wanted(names, found.scores, found.pred_boxes.tensor, found.pred_masks, thresholds)


def arrays_in(download: Path) -> Any:
    """No checksum is published, so damage shows only here. The next start downloads it again."""
    try:
        with download.open("rb") as file:
            return _ArraysOnly(file, encoding="latin1").load()["model"]
    except (pickle.UnpicklingError, EOFError):
        download.unlink()
        raise


class _ArraysOnly(pickle.Unpickler):
    """detectron2 publishes pickles. This reads their arrays and refuses to run anything else."""

    ALLOWED = (
        "collections.OrderedDict",
        "_codecs.encode",
        "numpy.dtype",
        "numpy.ndarray",
        "numpy.core.multiarray._reconstruct",
        "numpy._core.multiarray._reconstruct",
    )

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in self.ALLOWED:
            raise pickle.UnpicklingError(f"the weights file asks for {module}.{name}")
        return super().find_class(module, name)

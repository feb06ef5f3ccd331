"""The built-in segmenter: DETR's boxes, outlined by the project's mask head."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file

from app.ground.objects import CLASS_OF_COCO_ID, CLASSES
from app.media.photos import Pixels
from workers import compute
from workers.segment.backbones import Backbones
from workers.segment.instances import Instance
from workers.segment.mask_head import MaskHead


class BuiltinSegmenter:
    def __init__(self, weights: Path) -> None:
        self.backbones = Backbones()
        self.head = compute.placed(MaskHead()).eval()
        self.head.load_state_dict(load_file(weights))

    def find(self, picture: Pixels, thresholds: Mapping[str, float]) -> list[Instance]:
        detections = self.backbones.detect(picture)
        chances = detections.chances[:, list(CLASS_OF_COCO_ID)]
        needed = chances.new_tensor([thresholds.get(name, 2) for name in CLASSES])
        scores, classes = torch.where(chances >= needed, chances, 0).max(1)
        kept = scores.argsort(descending=True, stable=True)[: int(scores.count_nonzero())]
        if not len(kept):
            return []
        pyramid, boxes = self.backbones.pyramid(detections), detections.boxes[kept]
        with compute.autocast():
            masks = self.head.masks(pyramid, boxes, classes[kept])
        return [
            Instance(CLASSES[classes[query]], scores[query].item(), tuple(box), mask)
            for query, box, mask in zip(kept, boxes.tolist(), masks, strict=True)
            if mask.any()
        ]

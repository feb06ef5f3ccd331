"""Mask quality of the built-in segmenter on COCO's validation photos.

python benchmarks/masks.py COCO_FOLDER [WEIGHTS]
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_masks
from pycocotools.cocoeval import COCOeval
from rich.progress import track

from app.ground.objects import CLASS_OF_COCO_ID, CLASSES
from app.media.photos import Mask
from workers import compute
from workers.arrays import resized, size_of
from workers.catalogue import SHIPPED
from workers.segment.builtin import BuiltinSegmenter
from workers.segment.coco import CocoSplit
from workers.segment.instances import view_of

COCO_ID = {name: number for number, name in CLASS_OF_COCO_ID.items()}


def at_size(mask: Mask, size: tuple[int, int]) -> Mask:
    return resized(mask.astype(np.float32), size) > 0.5


def iou_from_true_boxes(segmenter: BuiltinSegmenter, folder: Path) -> dict[str, float]:
    split, scores = CocoSplit(folder, "val2017", min_area=32 * 32), []
    for photo_id in track(split.objects, "True boxes"):
        photo = split.read(photo_id)
        pyramid = segmenter.backbones.pyramid(segmenter.backbones.detect(photo.view))
        boxes, classes = photo.boxes.to(compute.device()), photo.classes.to(compute.device())
        with compute.autocast():
            masks = segmenter.head.masks(pyramid, boxes, classes)
        for mask, truth in zip(masks, photo.masks.numpy() > 0, strict=True):
            ours = at_size(mask, size_of(truth))
            scores.append((ours & truth).sum() / (ours | truth).sum())
    return {"objects": len(scores), "iou": round(float(np.mean(scores)), 4)}


def average_precision(segmenter: BuiltinSegmenter, folder: Path) -> dict[str, float]:
    split = CocoSplit(folder, "val2017", min_area=0)
    results: list[dict[str, Any]] = []
    for photo_id in track(split.index.imgs, "Detected boxes"):
        photo = split.photo(photo_id)
        for one in segmenter.find(view_of(photo), dict.fromkeys(CLASSES, 0.05)):
            mask = np.asfortranarray(at_size(one.mask, size_of(photo)), np.uint8)
            found = {"image_id": photo_id, "category_id": COCO_ID[one.name], "score": one.score}
            results.append(found | {"segmentation": coco_masks.encode(mask)})
    evaluation = COCOeval(split.index, split.index.loadRes(results), "segm")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return {"mask_ap": round(evaluation.stats[0], 3), "mask_ap50": round(evaluation.stats[1], 3)}


if __name__ == "__main__":
    coco = Path(sys.argv[1])
    model = BuiltinSegmenter(Path(sys.argv[2]) if sys.argv[2:] else SHIPPED / "masks.safetensors")
    print(json.dumps(iou_from_true_boxes(model, coco)), flush=True)
    print(json.dumps(average_precision(model, coco)))

"""Reads instance annotations in COCO's format."""

import contextlib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pycocotools.coco import COCO
from torch import Tensor

from app.ground.errors import UserError
from app.ground.objects import CLASS_OF_COCO_ID, CLASSES
from app.media.photos import Pixels, decode
from workers.segment.instances import view_of


@dataclass(frozen=True)
class Annotated:
    """Boxes are in the view's pixels; masks keep the photo's own size."""

    view: Pixels
    boxes: Tensor
    classes: Tensor
    masks: Tensor


class CocoSplit:
    """`folder` holds `<split>/` with the photos, and `instances_<split>.json` in or below it."""

    def __init__(self, folder: Path, split: str, min_area: float) -> None:
        annotations = next(folder.glob(f"**/instances_{split}.json"), None)
        if annotations is None:
            raise UserError(f"Found no instances_{split}.json in {folder}.")
        with contextlib.redirect_stdout(io.StringIO()):
            self.index = COCO(annotations)
        self.folder = folder / split
        self.objects: dict[int, list[Any]] = {
            photo_id: kept
            for photo_id, found in sorted(self.index.imgToAnns.items())
            if (kept := [one for one in found if not one["iscrowd"] and one["area"] > min_area])
        }

    def photo(self, photo_id: int) -> Pixels:
        return decode(self.folder / self.index.imgs[photo_id]["file_name"]).pixels

    def read(self, photo_id: int) -> Annotated:
        photo, objects = self.photo(photo_id), self.objects[photo_id]
        view = view_of(photo)
        boxes = torch.tensor([one["bbox"] for one in objects], dtype=torch.float32)
        boxes[:, 2:] += boxes[:, :2]
        boxes *= torch.tensor([view.shape[1] / photo.shape[1], view.shape[0] / photo.shape[0]] * 2)
        classes = [CLASSES.index(CLASS_OF_COCO_ID[one["category_id"]]) for one in objects]
        masks = np.stack([self.index.annToMask(one) for one in objects])
        return Annotated(view, boxes, torch.tensor(classes), torch.from_numpy(masks))

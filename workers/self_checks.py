"""Quick trials on bundled photos. Each gives a model's error, of which zero is the best."""

import cv2
import numpy as np

from app.media.bundled import PHOTOS
from app.media.photos import decode
from workers.inpaint.windows import Inpainter, fill
from workers.segment.instances import Segmenter, view_of

# Photo, centre and radii of each hole that an inpainter must fill.
KNOWN_HOLES = (("rocket", (420, 250), (35, 70)), ("coffee", (70, 180), (40, 55)))


def missed_people(segmenter: Segmenter) -> float:
    view = view_of(decode(PHOTOS["photographer"].path).pixels)
    height, width = view.shape[:2]
    masks = (one.mask for one in segmenter.find(view, {"person": 0.7}))
    return not any(
        m[height // 2, width // 5] and not m[height // 10, width * 9 // 10] for m in masks
    )


def fill_error(inpainter: Inpainter) -> float:
    """The mean difference from the truth, in 0–255, over holes cut in bundled photos."""
    errors = []
    for name, centre, radii in KNOWN_HOLES:
        photo = decode(PHOTOS[name].path).pixels
        hole = cv2.ellipse(np.zeros(photo.shape[:2], np.uint8), centre, radii, 0, 0, 360, 1, -1) > 0
        errors.append(cv2.absdiff(fill(inpainter, photo, hole), photo)[hole].mean())
    return float(np.mean(errors))

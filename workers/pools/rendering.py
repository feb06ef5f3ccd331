"""Crops, scales and encodes a picture in each shape. Both pools take this one path."""

from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from app.ground.errors import UserError
from app.ground.shapes import SHAPES, Box, crop_box, size_of_shape
from app.media import store
from app.media.encoding import stimulus_jpeg
from app.media.photos import Mask, Pixels
from app.stimuli import service as stimuli
from app.tables.stimuli import Kind, Rendition, Stimulus
from app.tables.studies import Study
from workers.arrays import resized, size_of, window_around
from workers.erase.drawing import polygons_of
from workers.pools.cropping import cropped
from workers.pools.duplicates import refuse_duplicate
from workers.pools.measures import delentropy, perceptual_hash


def add_unaltered(db: Session, study: Study, kind: Kind, picture: Pixels, **facts: Any) -> None:
    _add(db, study, Stimulus(kind=kind, **facts), picture, None, None)


def add_erasure(
    db: Session, study: Study, original: Pixels, erased: Pixels, mask: Mask, **facts: Any
) -> None:
    stimulus = Stimulus(kind="erased", mask_share=float(mask.mean()), **facts)
    _add(db, study, stimulus, erased, resized(original, size_of(erased)), mask)


def _add(
    db: Session,
    study: Study,
    stimulus: Stimulus,
    shown: Pixels,
    original: Pixels | None,
    mask: Mask | None,
) -> None:
    keep: Box | None = None
    if mask is not None:
        rows, columns = window_around(mask)
        keep = columns.start, rows.start, columns.stop, rows.stop
    boxes = {shape: crop_box(size_of(shown), _aspect(shape, study), keep) for shape in SHAPES}
    if not any(boxes.values()):
        raise UserError("The erased region is so wide or tall that every crop would cut it.")

    stimulus.study_id, stimulus.tags = study.id, stimulus.tags or {}
    stimulus.width, stimulus.height = size_of(shown)
    stimulus.perceptual_hash = perceptual_hash(shown if original is None else original)
    refuse_duplicate(db, stimulus, shown)
    stimuli.refuse_new_origin(db, stimulus)
    stimulus.delentropy = delentropy(_at_one_scale(shown))
    crops = {
        shape: (box, size_of_shape(shape, study.picture_side))
        for shape, box in boxes.items()
        if box
    }

    def rendered(picture: Pixels) -> list[str]:
        return store.put_all(db, [stimulus_jpeg(cropped(picture, *one)) for one in crops.values()])

    for shape, key in zip(crops, rendered(shown), strict=True):
        stimulus.renditions.append(Rendition(shape=shape, picture_key=key))
    if original is not None and mask is not None:
        drawn = mask.astype(np.uint8) * np.uint8(255)
        for rendition, key in zip(stimulus.renditions, rendered(original), strict=True):
            region = np.asarray(cropped(drawn, *crops[rendition.shape])) > 127
            rendition.original_key, rendition.outline = key, {"polygons": polygons_of(region)}
    # Asked again under the study's lock, so that two builds cannot both add the same photo.
    stimuli.note_change(db, study.id)
    refuse_duplicate(db, stimulus, shown)
    db.add(stimulus)
    db.flush()


def _aspect(shape: str, study: Study) -> float:
    width, height = size_of_shape(shape, study.picture_side)
    return width / height


def _at_one_scale(picture: Pixels) -> Pixels:
    """Delentropy depends on resolution, so it is taken with the longer side at 640 pixels."""
    width, height = size_of(picture)
    scale = 640 / max(width, height)
    return resized(picture, (max(3, round(width * scale)), max(3, round(height * scale))))

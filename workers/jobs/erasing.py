"""The visitors' jobs: outline a photo's objects, and erase."""

import io
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.erase.kinds import Erase, FindObjects
from app.erase.schemas import Selection
from app.erase.service import drop_outdated, outlines_of
from app.ground.database import transaction
from app.ground.geometry import Outline
from app.jobs.claims import Claim
from app.jobs.kinds import handles
from app.media import encoding, store
from app.media.photos import Mask, Photo, decode
from app.tables.base import Json
from app.tables.erase import Erasure, Upload
from workers.arrays import resized, size_of
from workers.erase.drawing import instance_of, outline_of
from workers.erase.eraser import Eraser, Scene
from workers.segment.instances import view_for

eraser = Eraser()


@handles(FindObjects)
def outline(claim: Claim, job: FindObjects) -> None:
    with transaction() as db:
        upload = db.get_one(Upload, job.upload_id)
    claim.report("Looking for objects", 0.3)
    scene = eraser.survey(stored_photo(upload.png_key))
    with claim.finishing() as db:
        locked_upload(db, upload.id).outlines = [one.model_dump() for one in _outlines(scene)]


@handles(Erase)
def erase(claim: Claim, job: Erase) -> None:
    with transaction() as db:
        erasure = db.get_one(Erasure, job.erasure_id)
        upload, outlines = erasure.upload, outlines_of(erasure.upload)
        before = upload.steps[-1] if upload.steps else None
    claim.report("Looking for objects", 0.15)
    selection = Selection.model_validate(erasure.selection)
    photo = stored_photo(before.png_key if before else upload.png_key)
    if selection.object or upload.outlines is None:
        scene = eraser.survey(photo, selection.object)
    else:
        view = view_for(photo)
        scene = Scene(view, [instance_of(one, size_of(view)) for one in outlines])
    size = size_of(scene.view)
    first_look = _outlines(scene) if upload.outlines is None else None

    by_id = {one.id: one for one in outlines}
    picked = [instance_of(by_id[number], size) for number in selection.outlines]
    erased = eraser.erase(photo, scene, selection.object, picked, selection.strokes, claim.report)
    claim.report("Saving", 0.9)
    mask, files = erased.mask, {}
    if mask.any():
        mask = mask | (stored_photo(before.mask_key).pixels[..., 0] > 0) if before else mask
        files = {
            "png_key": encoding.png(erased.photo, ai_edited=True),
            "jpeg_key": encoding.jpeg(erased.photo, 95, ai_edited=True),
            "preview_key": encoding.preview(erased.photo, ai_edited=True),
            "mask_key": encoding.mask_png(mask),
        }

    with claim.finishing() as db:
        upload = locked_upload(db, upload.id)
        claim.note(db)  # a photo that was deleted meanwhile must not have files written for it
        if first_look is not None:
            upload.outlines = [one.model_dump() for one in first_look]
        erasure = db.get_one(Erasure, job.erasure_id)
        for column, content in files.items():
            setattr(erasure, column, store.put(db, content))
        if files:
            drop_outdated(db, upload)
        erasure.objects_removed, erasure.mask_share = erased.objects_removed, float(mask.mean())
        erasure.segmenter, erasure.inpainter = eraser.segmenter.label, eraser.inpainter.label
        erasure.outlines_left = _still_there(first_look or outlines, mask, size)


def stored_photo(key: str | None) -> Photo:
    return decode(io.BytesIO(store.get(key)))


def locked_upload(db: Session, upload_id: UUID) -> Upload:
    return db.scalars(select(Upload).filter_by(id=upload_id).with_for_update(of=Upload)).one()


def _outlines(scene: Scene) -> list[Outline]:
    return [
        one for i, found in enumerate(scene.confident) if (one := outline_of(i, found)).polygons
    ]


def _still_there(outlines: list[Outline], mask: Mask, size: tuple[int, int]) -> list[Json]:
    gone = resized(mask.view("uint8"), size) > 0
    return [one.model_dump() for one in outlines if gone[instance_of(one, size).mask].mean() < 0.6]

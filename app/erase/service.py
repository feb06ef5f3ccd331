"""A visitor's photo from arrival to deletion."""

from datetime import timedelta
from typing import Literal
from uuid import UUID

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from app.erase.cleaning import CleanPhoto
from app.erase.kinds import Erase, FindObjects, Summon
from app.erase.schemas import PhotoState, Result, Selection, Spirit
from app.ground.errors import Conflict, NotFound, UserError
from app.ground.geometry import Outline
from app.ground.objects import class_named
from app.ground.settings import settings
from app.jobs import service as jobs
from app.media import store
from app.security import throttle
from app.tables.erase import Erasure, Origin, Upload
from app.web.versions import require_shown
from app.web.visitors import Asker

KEPT_FOR = timedelta(hours=24)
MAX_REQUESTS = 40
ERASURES_PER_UPLOAD = 5

Direction = Literal["undo", "redo"]


def add(
    db: Session,
    visitor: str,
    photo: CleanPhoto,
    origin: Origin,
    object_class: str | None,
    account_hash: str | None = None,
    summon: bool = False,
) -> Upload:
    upload = Upload(
        visitor=visitor,
        origin=origin,
        account_hash=account_hash,
        width=photo.width,
        height=photo.height,
        scaled_down=photo.scaled_down,
        png_key=store.put(db, photo.png),
        preview_key=store.put(db, photo.preview),
    )
    db.add(upload)
    db.flush()
    if object_class:
        _queue(db, upload, Selection(object=object_class))
    elif summon:
        _queue_spirit(db, upload)
    else:
        upload.job = jobs.submit(db, FindObjects(upload_id=upload.id))
    return upload


def owned(db: Session, visitor: str, upload_id: UUID, *, lock: bool = False) -> Upload:
    if lock:
        db.execute(select(Upload.id).filter_by(id=upload_id).with_for_update())
    upload = db.scalar(select(Upload).filter_by(id=upload_id, visitor=visitor).where(_is_current()))
    if upload is None:
        raise NotFound(
            "This photo is not here. Photos are deleted after 24 hours, and only the browser that "
            "sent one can see it."
        )
    return upload


def as_shown(db: Session, visitor: str, upload_id: UUID, shown: str | None) -> Upload:
    """The photo, locked, if it is still the version that the visitor is looking at."""
    upload = owned(db, visitor, upload_id, lock=True)
    require_shown(shown, upload.version, "This photo")
    return upload


def all_owned(db: Session, visitor: str) -> list[PhotoState]:
    mine = select(Upload).filter_by(visitor=visitor).where(_is_current())
    return [state_of(db, upload) for upload in db.scalars(mine.order_by(Upload.created_at.desc()))]


def _is_current() -> ColumnElement[bool]:
    return Upload.created_at > func.now() - KEPT_FOR


def admit(db: Session, asker: Asker, what: str = "photos", per_upload: int = 1) -> None:
    """Refuse more work when the queue is full, or this visitor or address has had its share."""
    jobs.refuse_if_busy(db)
    throttle.spend(what, asker.visitor, settings().uploads_per_visitor_hour * per_upload)
    throttle.spend(what, asker.address, settings().uploads_per_address_hour * per_upload)


def _ready_for_work(db: Session, asker: Asker, upload_id: UUID, shown: str | None) -> Upload:
    upload = as_shown(db, asker.visitor, upload_id, shown)
    _refuse_while_working(upload)
    admit(db, asker, "erasures", ERASURES_PER_UPLOAD)
    return upload


def request_erasure(
    db: Session, asker: Asker, upload_id: UUID, selection: Selection, shown: str | None
) -> Upload:
    upload = _ready_for_work(db, asker, upload_id, shown)
    if len(upload.erasures) >= MAX_REQUESTS:
        raise Conflict(
            f"One photo can be erased {MAX_REQUESTS} times. Download it and send it again to go on."
        )
    if unknown := set(selection.outlines) - {outline.id for outline in outlines_of(upload)}:
        raise UserError(f"This photo has no outline {min(unknown)}.")
    if selection.object:
        selection = selection.model_copy(update={"object": class_named(selection.object)})
    _queue(db, upload, selection)
    return upload


def _queue(db: Session, upload: Upload, selection: Selection) -> None:
    tapped = [one.name for one in outlines_of(upload) if one.id in selection.outlines]
    object_class = selection.object or next(iter(tapped), None)
    erasure = Erasure(selection=selection.model_dump(), object_class=object_class)
    upload.erasures.append(erasure)
    db.flush()
    upload.job = jobs.submit(db, Erase(erasure_id=erasure.id))


def request_spirit(db: Session, asker: Asker, upload_id: UUID, shown: str | None) -> Upload:
    """The same picture always gives the same spirit, so one that is there stays."""
    upload = _ready_for_work(db, asker, upload_id, shown)
    if upload.spirit_key is None:
        _queue_spirit(db, upload)
    return upload


def _queue_spirit(db: Session, upload: Upload) -> None:
    upload.job = jobs.submit(db, Summon(upload_id=upload.id))


def _dismiss_spirit(db: Session, upload: Upload) -> None:
    store.release(db, upload.spirit_key, upload.spirit_preview_key)
    upload.spirit_key = upload.spirit_preview_key = None


def drop_outdated(db: Session, upload: Upload) -> None:
    """After a new erasure, the spirit and the steps that were undone no longer fit the picture."""
    _dismiss_spirit(db, upload)
    _empty(db, upload.undone_steps)


def move(
    db: Session, visitor: str, upload_id: UUID, direction: Direction, shown: str | None
) -> Upload:
    """One step back or forward. An undone step keeps its pictures, for Redo."""
    upload = as_shown(db, visitor, upload_id, shown)
    _refuse_while_working(upload)
    steps = upload.steps[-1:] if direction == "undo" else upload.undone_steps
    if not steps:
        raise Conflict(f"There is nothing to {direction}.")
    steps[0].undone = direction == "undo"
    _dismiss_spirit(db, upload)
    # Otherwise the page would go on saying that it found no such object.
    _empty(db, [erasure for erasure in upload.erasures if not erasure.png_key])
    return upload


def _refuse_while_working(upload: Upload) -> None:
    if upload.job and not upload.job.finished_at:
        raise Conflict("This photo is still being worked on. Wait for that to finish.")


def delete(db: Session, upload: Upload) -> None:
    jobs.cancel(db, upload.job_id)
    _dismiss_spirit(db, upload)
    _empty(db, upload.erasures, upload.png_key, upload.preview_key)
    upload.png_key = upload.preview_key = upload.visitor = None
    upload.outlines = upload.job = None
    upload.deleted_at = func.now()


def _empty(db: Session, erasures: list[Erasure], *other_keys: str | None) -> None:
    """Drop the pictures and all that describes them. The counts stay, for the usage summary."""
    keys = list(other_keys)
    for erasure in erasures:
        keys += [erasure.png_key, erasure.jpeg_key, erasure.preview_key, erasure.mask_key]
        erasure.png_key = erasure.jpeg_key = erasure.preview_key = erasure.mask_key = None
        erasure.selection = erasure.outlines_left = None
    store.release(db, *keys)


def delete_expired(db: Session) -> None:
    expired = select(Upload).where(Upload.deleted_at.is_(None), ~_is_current()).limit(200)
    for upload in db.scalars(expired.with_for_update(of=Upload, skip_locked=True)).all():
        delete(db, upload)


def outlines_of(upload: Upload) -> list[Outline]:
    stored = upload.steps[-1].outlines_left if upload.steps else upload.outlines
    return [Outline.model_validate(outline) for outline in stored or []]


def file_key(upload: Upload, name: str, shown: str | None = None) -> str | None:
    """Of the version that was shown, for as long as that is kept. Only the latest has a spirit."""
    kept = {str(erasure.id): erasure for erasure in upload.erasures if erasure.png_key}
    if name.startswith("spirit") or (name != "before.jpg" and shown not in kept):
        require_shown(shown, upload.version, "This photo")
    last = kept.get(shown or upload.version, Erasure())
    return {
        "before.jpg": upload.preview_key,
        "after.jpg": last.preview_key,
        "erased.png": last.png_key,
        "erased.jpg": last.jpeg_key,
        "mask.png": last.mask_key,
        "spirit.jpg": upload.spirit_key,
        "spirit-preview.jpg": upload.spirit_preview_key,
    }.get(name)


def state_of(db: Session, upload: Upload) -> PhotoState:
    assert upload.job is not None
    files, result = f"/api/v1/photos/{upload.id}/files", None
    if steps := upload.steps:
        last = steps[-1]
        result = Result(
            steps=len(steps),
            objects_removed=sum(step.objects_removed or 0 for step in steps),
            mask_share=last.mask_share or 0,
            segmenter=last.segmenter,
            inpainter=last.inpainter,
            preview_url=f"{files}/after.jpg?version={upload.version}",
            png_url=f"{files}/erased.png",
            jpeg_url=f"{files}/erased.jpg",
            mask_url=f"{files}/mask.png",
        )
    spirit = Spirit(
        conjurer=upload.conjurer,
        preview_url=f"{files}/spirit-preview.jpg?version={upload.version}",
        jpeg_url=f"{files}/spirit.jpg",
    )
    asked = upload.erasures[-1] if upload.erasures else Erasure()
    return PhotoState(
        id=upload.id,
        version=upload.version,
        width=upload.width,
        height=upload.height,
        scaled_down=upload.scaled_down,
        expires_at=upload.created_at + KEPT_FOR,
        preview_url=f"{files}/before.jpg",
        job=jobs.progress_of(db, upload.job),
        not_found=asked.object_class if asked.selection and asked.mask_share == 0 else None,
        outlines=outlines_of(upload),
        result=result,
        undone=len(upload.undone_steps),
        share_id=upload.share.id if upload.share else None,
        spirit=spirit if upload.spirit_key else None,
    )

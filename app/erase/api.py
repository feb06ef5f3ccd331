"""Erase with AI as a JSON API. The page's script uses the same routes."""

from typing import Literal
from uuid import UUID

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from app import throttle
from app.database import transaction
from app.erase import intake, service
from app.erase.schemas import AccountRequest, PhotoState, Selection
from app.gallery.service import withdraw_all_of
from app.jobs.service import refuse_if_busy
from app.media import store
from app.objects import CLASSES
from app.settings import settings
from app.web.pages import attachment, picture
from app.web.visitors import address_of, visitor_of

router = APIRouter(prefix="/api/v1", tags=["Erase with AI"])

ERASURES_PER_UPLOAD = 5
FileName = Literal[
    "before.jpg",
    "after.jpg",
    "erased.png",
    "erased.jpg",
    "mask.png",
    "spirit.jpg",
    "spirit-preview.jpg",
]
_FIELDS = {
    "photo": {"type": "string", "format": "binary"},
    "sample": {"type": "string", "description": "A sample's name, in place of a photo"},
    "object": {"type": "string", "description": "A class to erase at once"},
}
_UPLOAD_FORM = {"multipart/form-data": {"schema": {"type": "object", "properties": _FIELDS}}}


@router.get("/objects")
def object_classes() -> list[str]:
    """The 80 classes that can be erased by name."""
    return list(CLASSES)


@router.post("/photos", status_code=202, openapi_extra={"requestBody": {"content": _UPLOAD_FORM}})
async def send_photo(request: Request) -> PhotoState:
    """Send a photo. Keep the `visitor` cookie from the reply: nothing else can reach the photo."""
    return await run_in_threadpool(photo, request, await intake.from_form(request))


@router.post("/photos/from-account", status_code=202)
async def fetch_photos(request: Request, wanted: AccountRequest) -> list[PhotoState]:
    """Take an account's three latest photos, where the operator has turned that service on."""
    ids = await intake.from_account(request, wanted.service, wanted.account, wanted.object)
    return [await run_in_threadpool(photo, request, photo_id) for photo_id in ids]


@router.get("/photos/{photo_id}")
def photo(request: Request, photo_id: UUID) -> PhotoState:
    """Ask again until `job.state` is `done` or `failed`."""
    with transaction() as db:
        return service.state_of(db, service.owned(db, visitor_of(request), photo_id))


@router.post("/photos/{photo_id}/erasures", status_code=202)
def erase(request: Request, photo_id: UUID, selection: Selection) -> PhotoState:
    """Erase from the latest result, or from the photo if there is none yet."""
    _spend(request)
    with transaction() as db:
        upload = service.owned(db, visitor_of(request), photo_id, lock=True)
        service.request_erasure(db, upload, selection)
        return service.state_of(db, upload)


@router.post("/spirits", status_code=202, openapi_extra={"requestBody": {"content": _UPLOAD_FORM}})
async def send_photo_for_spirit(request: Request) -> PhotoState:
    """Send a photo, and summon a spirit into it as it is."""
    return await run_in_threadpool(photo, request, await intake.from_form(request, summon=True))


@router.post("/photos/{photo_id}/spirit", status_code=202)
def summon(request: Request, photo_id: UUID) -> PhotoState:
    """Summon a spirit into the latest result, or into the photo if there is none yet."""
    _spend(request)
    with transaction() as db:
        refuse_if_busy(db)
        upload = service.owned(db, visitor_of(request), photo_id, lock=True)
        service.request_spirit(db, upload)
        return service.state_of(db, upload)


def _spend(request: Request) -> None:
    limits = {
        visitor_of(request): settings().uploads_per_visitor_hour,
        address_of(request): settings().uploads_per_address_hour,
    }
    for who, uploads in limits.items():
        throttle.spend("erasures", who, uploads * ERASURES_PER_UPLOAD)


@router.post("/photos/{photo_id}/undo")
def undo(request: Request, photo_id: UUID) -> PhotoState:
    """Take back the latest erasure."""
    with transaction() as db:
        upload = service.owned(db, visitor_of(request), photo_id, lock=True)
        service.undo(db, upload)
        return service.state_of(db, upload)


@router.delete("/photos/{photo_id}", status_code=204)
def delete(request: Request, photo_id: UUID) -> None:
    """Delete the photo and its results now, and withdraw anything shared from it."""
    with transaction() as db:
        upload = service.owned(db, visitor_of(request), photo_id, lock=True)
        withdraw_all_of(db, upload)
        service.delete(db, upload)


@router.get("/photos/{photo_id}/files/{name}", response_class=Response)
def file(request: Request, photo_id: UUID, name: FileName) -> Response:
    """`erased`, `mask` and `spirit` are at full size, and the others are previews."""
    with transaction() as db:
        key = service.file_key(service.owned(db, visitor_of(request), photo_id), name)
    if name in ("erased.png", "erased.jpg", "spirit.jpg"):
        return attachment(store.get(key), name)
    return picture(store.get(key), "image/png" if name.endswith(".png") else "image/jpeg")

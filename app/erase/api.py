"""Erase with AI as a JSON API. The page's script uses the same routes."""

from typing import Literal
from uuid import UUID

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from app.erase import intake, service
from app.erase.schemas import AccountRequest, PhotoState, Selection
from app.ground.database import transaction
from app.ground.objects import CLASSES
from app.media import store
from app.web.pages import attachment, picture
from app.web.transactions import Db
from app.web.versions import ShownInQuery
from app.web.visitors import asker_of, visitor_of

router = APIRouter(prefix="/api/v1", tags=["Erase with AI"])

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


def _state_of(request: Request, photo_id: UUID) -> PhotoState:
    with transaction() as db:
        return service.state_of(db, service.owned(db, visitor_of(request), photo_id))


@router.get("/objects")
def object_classes() -> list[str]:
    """The 80 classes that can be erased by name."""
    return list(CLASSES)


@router.post("/photos", status_code=202, openapi_extra={"requestBody": {"content": _UPLOAD_FORM}})
async def send_photo(request: Request) -> PhotoState:
    """Send a photo. Keep the `visitor` cookie from the reply: nothing else can reach the photo."""
    return await run_in_threadpool(_state_of, request, await intake.from_form(request))


@router.post("/photos/from-account", status_code=202)
async def fetch_photos(request: Request, wanted: AccountRequest) -> list[PhotoState]:
    """Take an account's three latest photos, where the operator has turned that service on."""
    ids = await intake.from_account(request, wanted.service, wanted.account, wanted.object)
    return [await run_in_threadpool(_state_of, request, photo_id) for photo_id in ids]


@router.get("/photos/{photo_id}")
def photo(request: Request, db: Db, photo_id: UUID) -> PhotoState:
    """Ask again until `job.state` is `done` or `failed`."""
    return service.state_of(db, service.owned(db, visitor_of(request), photo_id))


@router.post("/photos/{photo_id}/erasures", status_code=202)
def erase(
    request: Request, db: Db, photo_id: UUID, selection: Selection, shown: ShownInQuery = None
) -> PhotoState:
    """Erase from the latest result, or from the photo if there is none yet."""
    upload = service.request_erasure(db, asker_of(request), photo_id, selection, shown)
    return service.state_of(db, upload)


@router.post("/spirits", status_code=202, openapi_extra={"requestBody": {"content": _UPLOAD_FORM}})
async def send_photo_for_spirit(request: Request) -> PhotoState:
    """Send a photo, and summon a spirit into it as it is."""
    return await run_in_threadpool(_state_of, request, await intake.from_form(request, summon=True))


@router.post("/photos/{photo_id}/spirit", status_code=202)
def summon(request: Request, db: Db, photo_id: UUID, shown: ShownInQuery = None) -> PhotoState:
    """Summon a spirit into the latest result, or into the photo if there is none yet."""
    return service.state_of(db, service.request_spirit(db, asker_of(request), photo_id, shown))


@router.post("/photos/{photo_id}/undo")
def undo(request: Request, db: Db, photo_id: UUID, shown: ShownInQuery = None) -> PhotoState:
    """Take back the latest erasure."""
    return service.state_of(db, service.move(db, visitor_of(request), photo_id, "undo", shown))


@router.post("/photos/{photo_id}/redo")
def redo(request: Request, db: Db, photo_id: UUID, shown: ShownInQuery = None) -> PhotoState:
    """Restore the erasure that was undone last, unless a new one has been made since."""
    return service.state_of(db, service.move(db, visitor_of(request), photo_id, "redo", shown))


@router.get("/photos/{photo_id}/files/{name}", response_class=Response)
def file(
    request: Request, db: Db, photo_id: UUID, name: FileName, shown: ShownInQuery = None
) -> Response:
    """`erased`, `mask` and `spirit` are at full size, and the others are previews."""
    key = service.file_key(service.owned(db, visitor_of(request), photo_id), name, shown)
    if name in ("erased.png", "erased.jpg", "spirit.jpg"):
        return attachment(store.get(key), name)
    return picture(store.get(key), "image/png" if name.endswith(".png") else "image/jpeg")

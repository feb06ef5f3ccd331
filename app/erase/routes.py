"""The pages of Erase with AI. Each form works without JavaScript."""

from functools import cache
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Form, Request, Response

from app.erase import intake, service
from app.erase.schemas import Selection
from app.erase.sources import sources_in_use
from app.ground.errors import NotFound, UserError
from app.ground.objects import GROUPS
from app.media import encoding, store
from app.media.bundled import PHOTOS, SAMPLES
from app.media.photos import MAX_BYTES, MAX_PIXELS, decode
from app.web.pages import Text, attachment, page, picture, redirect
from app.web.transactions import Db
from app.web.versions import Shown, ShownInQuery
from app.web.visitors import asker_of, visitor_of

router = APIRouter()


def _start_page(request: Request, error: UserError | None = None) -> Response:
    limits = {"bytes": MAX_BYTES, "pixels": MAX_PIXELS}
    sources = sources_in_use()
    return page(
        request,
        "erase/start.html",
        error,
        groups=GROUPS,
        samples=SAMPLES,
        sources=sources,
        limits=limits,
    )


@router.get("/erase")
def start(request: Request) -> Response:
    return _start_page(request)


@router.post("/erase")
async def send_photo(request: Request) -> Response:
    try:
        return redirect(f"/erase/{await intake.from_form(request)}")
    except UserError as error:
        return _start_page(request, error)


@router.post("/erase/from-account")
async def fetch_photos(
    request: Request, source: Text, account: Text, object: Text = ""
) -> Response:
    try:
        await intake.from_account(request, source, account, object)
    except UserError as error:
        return _start_page(request, error)
    return redirect("/yours")


@router.get("/samples/{name}.jpg")
def sample(name: str) -> Response:
    if name not in SAMPLES:
        raise NotFound("There is no such sample.")
    return picture(_sample_preview(name))


@cache
def _sample_preview(name: str) -> bytes:
    return encoding.preview(decode(PHOTOS[name].path, max_pixels=100_000))


@router.get("/erase/{photo_id}")
def photo(request: Request, db: Db, photo_id: UUID) -> Response:
    upload = service.owned(db, visitor_of(request), photo_id)
    state, share = service.state_of(db, upload), upload.share
    outdated = share and share.erased_key != service.file_key(upload, "erased.png")
    if upload.outlines is None and state.spirit and not state.busy:  # sent only for a spirit
        return redirect(f"/spirits/{photo_id}")
    sharing = {
        "share": share,
        "shareable": upload.origin == "upload",
        "share_is_outdated": outdated,
    }
    return page(request, "erase/photo.html", photo=state, **sharing)


@router.post("/erase/{photo_id}")
def erase(
    request: Request,
    db: Db,
    photo_id: UUID,
    object: Text = "",
    outline: Annotated[list[int], Form(max_length=100)] = [],  # noqa: B006
    shown: Shown = None,
) -> Response:
    if not (object or outline):
        raise UserError("Choose something to erase first.")
    selection = Selection(object=object[:40] or None, outlines=outline)
    service.request_erasure(db, asker_of(request), photo_id, selection, shown)
    return redirect(f"/erase/{photo_id}")


@router.post("/erase/{photo_id}/undo")
def undo(request: Request, db: Db, photo_id: UUID, shown: Shown = None) -> Response:
    service.move(db, visitor_of(request), photo_id, "undo", shown)
    return redirect(f"/erase/{photo_id}")


@router.post("/erase/{photo_id}/redo")
def redo(request: Request, db: Db, photo_id: UUID, shown: Shown = None) -> Response:
    service.move(db, visitor_of(request), photo_id, "redo", shown)
    return redirect(f"/erase/{photo_id}")


@router.get("/erase/{photo_id}/download/{name}")
def download(
    request: Request,
    db: Db,
    photo_id: UUID,
    name: Literal["erased.png", "erased.jpg", "spirit.jpg"],
    shown: ShownInQuery = None,
) -> Response:
    """Not the API's route, so that a refusal is a page."""
    key = service.file_key(service.owned(db, visitor_of(request), photo_id), name, shown)
    return attachment(store.get(key), name)

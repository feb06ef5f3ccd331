"""Takes photos in, from a file, a sample or an account, within the site's limits."""

import shutil
import tempfile
from pathlib import Path
from uuid import UUID

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from app.erase import service
from app.erase.cleaning import CleanPhoto, clean
from app.erase.sources import latest_photos
from app.ground.database import transaction
from app.ground.errors import TooLarge, Unreadable, UserError
from app.ground.objects import class_named
from app.media.bundled import PHOTOS, SAMPLES
from app.media.photos import MAX_BYTES
from app.security.keys import keyed_hash
from app.tables.erase import Origin
from app.web.isolation import Isolated
from app.web.visitors import asker_of, visitor_of

# Two at a time bounds memory: a 200 MP photo takes about 1.5 GB to decode.
decoder = Isolated(2, 60, may_wait=30, failure="We could not read this picture in time.")


async def from_form(request: Request, *, summon: bool = False) -> UUID:
    """Reads the form here, not through FastAPI, so that a refusal comes before the body."""
    await run_in_threadpool(_admit, request)
    async with request.form(max_files=1, max_fields=10) as form:
        wanted, sample, file = form.get("object"), form.get("sample"), form.get("photo")
        object_class = class_named(str(wanted)) if wanted else None
        if summon and object_class:
            raise UserError("Erase first, and summon a spirit into the result.")
        if sample and isinstance(file, UploadFile) and file.size:
            raise UserError("Send either a photo or a sample, not both.")
        if sample:
            if sample not in SAMPLES:
                raise UserError(f"The samples are {', '.join(SAMPLES)}.")
            photo = await decoder.run(clean, PHOTOS[str(sample)].path)
            usual = None if summon else SAMPLES[str(sample)]
            return await _store(request, photo, "sample", object_class or usual, summon=summon)
        if not isinstance(file, UploadFile) or not (file.filename or file.size):
            raise UserError("Choose a photo first.")
        if not file.size:
            raise Unreadable("This file is empty.")
        if file.size > MAX_BYTES:
            raise TooLarge(f"That is too large to send. The limit is {MAX_BYTES // 10**6} MB.")
        # On disk while it waits its turn, so that a queue of large files takes no memory.
        with tempfile.NamedTemporaryFile(prefix="deepangel-upload-") as waiting:
            await run_in_threadpool(shutil.copyfileobj, file.file, waiting)
            waiting.flush()
            photo = await decoder.run(clean, Path(waiting.name))
    return await _store(request, photo, "upload", object_class, summon=summon)


async def from_account(
    request: Request, source: str, account: str, wanted: str | None
) -> list[UUID]:
    object_class = class_named(wanted) if wanted else None
    await run_in_threadpool(_admit, request)
    origin, name, files = await latest_photos(source, account)
    photos = [await decoder.run(clean, file) for file in files]
    return [await _store(request, photo, origin, object_class, name) for photo in photos]


def _admit(request: Request) -> None:
    with transaction() as db:
        service.admit(db, asker_of(request))


async def _store(
    request: Request,
    photo: CleanPhoto,
    origin: Origin,
    wanted: str | None,
    account: str = "",
    *,
    summon: bool = False,
) -> UUID:
    def store() -> UUID:
        hashed = keyed_hash(f"{origin} {account}") if account else None
        with transaction() as db:
            return service.add(db, visitor_of(request), photo, origin, wanted, hashed, summon).id

    return await run_in_threadpool(store)

"""A protocol's file and its pictures, as a browser sends and fetches them."""

import io
import posixpath
import unicodedata
import zipfile
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from app.erase.intake import decoder
from app.ground.errors import TooLarge, Unreadable, UserError
from app.media import store
from app.media.listing import is_litter, pictures_among, with_reasons
from app.media.uploaded import Uploaded
from app.studies import protocol_file, texts
from app.studies.protocol import Protocol

MAX_BYTES = 200_000_000


async def protocol_among(files: Uploaded) -> tuple[Protocol, dict[str, bytes]]:
    """With those of its pictures that came along, in their folders or loose."""
    names = [name for name in files.names() if not is_litter(name)]
    found = [name for name in names if name.lower().endswith((".yaml", ".yml"))] or names
    if len(found) != 1:
        raise Unreadable("Choose one protocol file, whose name ends in .yaml, and its pictures.")
    protocol = await run_in_threadpool(_read, files, found[0])
    pictures = {}
    for name in texts.pictures_named(protocol)[: texts.MOST_PICTURES]:
        if sent := _sent_as(files, posixpath.dirname(found[0]), name):
            pictures[name] = await _for_a_page(files, sent)
    return protocol, pictures


def _read(files: Uploaded, name: str) -> Protocol:
    return protocol_file.read(protocol_file.text_of(io.BytesIO(files.read(name)), name), name)


def _sent_as(files: Uploaded, folder: str, name: str) -> str | None:
    for spelling in (posixpath.join(folder, name), posixpath.basename(name)):
        with suppress(Unreadable):
            return files.find(spelling)
    return None


async def pictures_in(files: Uploaded) -> dict[str, bytes]:
    """All of them or none, so that nobody has to find out which are missing."""
    names, skipped = await run_in_threadpool(pictures_among, files)
    if skipped or not names:
        raise UserError(with_reasons("Choose one or more pictures, and nothing else.", skipped))
    if len(names) > texts.MOST_PICTURES:
        raise TooLarge(f"A study's pages can have {texts.MOST_PICTURES} pictures.")
    return {unicodedata.normalize("NFC", name): await _for_a_page(files, name) for name in names}


async def _for_a_page(files: Uploaded, name: str) -> bytes:
    content = await run_in_threadpool(files.read, name)
    try:
        return await decoder.run(texts.for_a_page, content)
    except (Unreadable, TooLarge) as error:
        raise Unreadable(f"{name}: {error}") from error


def zipped(protocol: Protocol, picture_keys: dict[str, str]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("protocol.yaml", protocol_file.write(protocol))
        for name, key in picture_keys.items():
            archive.writestr(name, store.get(key))
    return file.getvalue()

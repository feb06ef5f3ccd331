"""Many files from a browser, loose or zipped."""

import posixpath
import zipfile
import zlib
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial
from typing import IO

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request

from app.ground.errors import TooLarge, Unreadable
from app.media.photos import MAX_BYTES

MAX_UPLOAD_BYTES = 2_000_000_000
MAX_LOOSE_FILES = 1000
MAX_ZIPPED_FILES = 50_000
MAX_UNZIPPED_BYTES = 3 * MAX_UPLOAD_BYTES


@asynccontextmanager
async def form_with_files(request: Request) -> AsyncIterator[FormData]:
    """Read by the route itself, not through FastAPI, so that sign-in is checked before the body."""
    async with request.form(max_files=MAX_LOOSE_FILES + 2, max_fields=10) as form:
        yield form


def files_in(form: FormData, field: str) -> "Uploaded":
    sent = (file for file in form.getlist(field) if isinstance(file, UploadFile))
    return Uploaded((file.filename or "", file.file) for file in sent)


class Uploaded:
    """The names are labels only, and never become paths."""

    def __init__(self, files: Iterable[tuple[str, IO[bytes]]]) -> None:
        self.readers: dict[str, Callable[[], bytes]] = {}
        for name, file in files:
            if name.lower().endswith(".zip"):
                self._add_zip(name, file)
            elif name:
                self._add(name, partial(_whole, file))

    def _add(self, name: str, reader: Callable[[], bytes]) -> None:
        name = posixpath.normpath(name.replace("\\", "/").replace("\0", ""))
        while name in self.readers:
            name = f"again-{len(self.readers)}/{name}"
        self.readers[name] = reader

    def _add_zip(self, name: str, file: IO[bytes]) -> None:
        try:
            archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise Unreadable(f"{name} is not a ZIP file, or is incomplete.") from error
        members = [member for member in archive.infolist() if not member.is_dir()]
        # Python unpacks the rarer methods without regard to the size that a member declares.
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise Unreadable(f"{name} uses an unusual compression. Zip it again with Deflate.")
        # Photos hardly compress, so a ZIP that unpacks to many times its size is something else.
        allowed = min(MAX_UNZIPPED_BYTES, MAX_BYTES + 20 * sum(m.compress_size for m in members))
        if len(members) > MAX_ZIPPED_FILES or sum(m.file_size for m in members) > allowed:
            raise TooLarge(
                f"{name} unpacks to too much. The limits are {MAX_ZIPPED_FILES:,} files, "
                f"{MAX_UNZIPPED_BYTES // 10**9} GB, and 20 times the ZIP's own size."
            )
        folder = f"{name}/" if self.readers else ""  # so that two ZIPs' files stay apart
        for member in members:
            self._add(folder + member.filename, partial(_unzipped, archive, member))

    def names(self) -> list[str]:
        return sorted(self.readers)

    def read(self, name: str) -> bytes:
        if name not in self.readers:
            raise Unreadable(f"{name} is not among the uploaded files.")
        content = self.readers[name]()
        if len(content) > MAX_BYTES:
            raise TooLarge(f"{name} is larger than {MAX_BYTES // 10**6} MB.")
        return content


def _whole(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(MAX_BYTES + 1)


def _unzipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(member) as file:
            return file.read(MAX_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError) as error:
        raise Unreadable(f"{member.filename} is damaged or encrypted in the ZIP.") from error

"""Many files from a browser, loose or zipped."""

import posixpath
import unicodedata
import zipfile
import zlib
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from functools import cached_property, partial
from typing import IO

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request

from app.ground.errors import TooLarge, Unreadable
from app.media.listing import Spellings
from app.media.photos import MAX_BYTES

MAX_UPLOAD_BYTES = 2_000_000_000
MAX_LOOSE_FILES = 1000
MAX_ZIPPED_FILES = 50_000
MAX_UNZIPPED_BYTES = 3 * MAX_UPLOAD_BYTES
UTF8_FLAG = 0x800
WINDOWS_CODE_PAGES = [
    f"cp{n}" for n in (850, 852, 857, 862, 866, 737, 874, 932, 936, 949, 950, 1252)
]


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
        self.readers: dict[str, Callable[[int], bytes]] = {}
        for name, file in files:
            if name.lower().endswith(".zip"):
                self._add_zip(name, file)
            elif name:
                self._add(name, partial(_start_of, file))

    def _add(self, name: str, reader: Callable[[int], bytes]) -> None:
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
            self._add(folder + _name_of(member), partial(_unzipped, archive, member))

    def names(self) -> list[str]:
        return sorted(self.readers)

    def find(self, name: str) -> str:
        """The uploaded file that a manifest means by this name."""
        for spelling in (name, *_in_old_zips(name)):
            if found := self._spellings.find(spelling):
                return found
        raise Unreadable(f"{name} is not among the uploaded files.")

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self.readers)

    def read(self, name: str, most: int | None = None) -> bytes:
        content = self.readers[name](most or MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise TooLarge(f"{name} is larger than {MAX_BYTES // 10**6} MB.")
        return content


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 without the flag that says so."""
    if not member.flag_bits & UTF8_FLAG:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _in_old_zips(name: str) -> Iterator[str]:
    """Windows writes names in its own code page, and ZIP readers take that for cp437."""
    for code_page in WINDOWS_CODE_PAGES:
        with suppress(UnicodeError):
            yield unicodedata.normalize("NFC", name).encode(code_page).decode("cp437")


def _start_of(file: IO[bytes], most: int) -> bytes:
    file.seek(0)
    return file.read(most)


def _unzipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo, most: int) -> bytes:
    try:
        with archive.open(member) as file:
            return file.read(most)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError) as error:
        raise Unreadable(f"{_name_of(member)} is damaged or encrypted in the ZIP.") from error

"""Writes a file whole or not at all, and never over one that nobody asked to replace."""

import errno
import hashlib
import os
import secrets
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from app.ground.errors import Conflict, Unavailable

RECEIPTS = ".deepangel-results"
NO_ROOM = errno.ENOSPC, errno.EDQUOT


class DiskFull(Unavailable):
    pass


@contextmanager
def whole_file(path: Path, permissions: int = 0o666) -> Iterator[IO[bytes]]:
    """What is written appears at `path` when the block ends well. Otherwise nothing changes."""
    with _failing_plainly(path):
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            with path.open("wb") as file:
                yield file
            return
        place = path.resolve()
        place.parent.mkdir(parents=True, exist_ok=True)
        partial = place.with_name(f".{secrets.token_hex(6)}.partial")
        try:
            partial.touch(permissions, exist_ok=False)
            with partial.open("wb") as file:
                with suppress(FileNotFoundError):
                    shutil.copymode(place, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(place)
        finally:
            partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with whole_file(path) as file:
        file.write(content)


@contextmanager
def _failing_plainly(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise DiskFull(f"Cannot write {path}: the disk is full.") from error
        raise Unavailable(f"Cannot write {path}: {error.strerror or error}.") from error


def refuse_unwritable(path: Path) -> None:
    """For use before slow work, whose result would otherwise be lost."""
    with _failing_plainly(path):
        if path.is_dir():
            raise OSError("it is a folder")
        nearest = next(folder for folder in path.resolve().parents if folder.exists())
        if not nearest.is_dir():
            raise OSError(f"{nearest} is not a folder")
        if not os.access(path if path.exists() else nearest, os.W_OK):
            raise OSError("permission denied")


@dataclass(frozen=True)
class Outputs:
    """A folder in which a command chooses the files' names.

    A hidden file there holds a receipt for each result: hashes of the result and of its inputs'
    paths. So a command knows its own earlier result, unless that was edited since.
    """

    command: str
    folder: Path
    overwrite: bool
    receipts: defaultdict[bytes, set[bytes]]
    origin: bytes = b""

    @classmethod
    def of(cls, command: str, folder: Path, *inputs: Path, overwrite: bool = False) -> "Outputs":
        kept, receipts = folder / RECEIPTS, defaultdict(set)
        with _failing_plainly(folder):
            for line in kept.read_bytes().split() if kept.exists() else ():
                result, _, origin = line.partition(b":")
                receipts[result].add(origin)
        return cls(command, folder, overwrite, receipts).made_from(*inputs)

    def made_from(self, *inputs: Path) -> "Outputs":
        # Relative, so that a project can be moved with its results.
        paths = (os.path.relpath(path.resolve(), self.folder.resolve()) for path in inputs)
        return replace(self, origin=_hashed(*map(os.fsencode, paths)))

    def is_result(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.folder.resolve()) and bool(self._origins(path))

    def check(self, *names: str) -> None:
        for path in (self.folder / name for name in names):
            refuse_unwritable(path)
            if path.exists() and not self.overwrite and self.origin not in self._origins(path):
                raise Conflict(
                    f"{path} exists, and is not what this command made of the same input before. "
                    "Choose another --out, or replace it with --overwrite."
                )

    def write(self, files: Mapping[str, bytes | str]) -> None:
        """None takes its place until the disk has taken them all."""
        self.check(*files)
        with ExitStack() as finishing:
            results = []
            for name, content in files.items():
                content = content.encode() if isinstance(content, str) else content
                file = finishing.enter_context(whole_file(self.folder / name))
                file.write(content)
                file.flush()
                results.append(_hashed(self.command.encode(), content))
            with (self.folder / RECEIPTS).open("ab") as kept:
                for result in results:
                    if self.origin not in self.receipts[result]:
                        kept.write(b"\n%s:%s" % (result, self.origin))
                        self.receipts[result].add(self.origin)

    def _origins(self, path: Path) -> set[bytes]:
        with _failing_plainly(path):
            if not (self.receipts and path.is_file()):
                return set()
            return self.receipts[_hashed(self.command.encode(), path.read_bytes())]


def _hashed(*parts: bytes) -> bytes:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:32].encode()

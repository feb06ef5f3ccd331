"""The two sets as the lab sees them, and features that are computed once for each picture."""

import hashlib
import io
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np
from PIL import Image, ImageOps

from app.ground.errors import TooLarge, Unreadable, UserError
from app.ground.writing import write_whole
from app.lab.limits import FEWEST
from app.media.listing import with_reasons
from app.media.photos import Pixels, decode, flattened
from workers.arrays import Floats, resized

SIDE = 336
# Crops are cut from a larger view, so that they test extent and not resolution.
LARGE_SIDE = 3 * SIDE
BATCH = 4
TWINS_CORRELATE = 0.9
Result = TypeVar("Result")
# Work that can be paused: it yields the share that is done, and returns its result.
Steps = Generator[float, None, Result]


class Cache(Protocol):
    """Arrays by the SHA-256 of a picture's file, and by the feature's name."""

    def get(self, keys: Sequence[str], feature: str) -> dict[str, bytes]: ...

    def put(self, values: dict[str, bytes], feature: str) -> None: ...


class FolderCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, keys: Sequence[str], feature: str) -> dict[str, bytes]:
        paths = {key: self.folder / feature / key for key in keys}
        return {key: path.read_bytes() for key, path in paths.items() if path.exists()}

    def put(self, values: dict[str, bytes], feature: str) -> None:
        for key, value in values.items():
            write_whole(self.folder / feature / key, value)


@dataclass(frozen=True)
class Source:
    name: str
    in_second: bool
    read: Callable[[], bytes]


def view_of(content: bytes, side: int = SIDE) -> Pixels:
    """The middle square, at the size of the paper's encoder."""
    picture = Image.fromarray(flattened(decode(io.BytesIO(content), max_pixels=2_000_000)))
    return np.asarray(ImageOps.fit(picture, (side, side), Image.Resampling.BICUBIC))


@dataclass
class Collection:
    titles: tuple[str, str]
    cache: Cache
    names: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    views: list[Pixels] = field(default_factory=list)
    readers: list[Callable[[], bytes]] = field(default_factory=list)
    sides: list[bool] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    on_skip: Callable[[str, Exception], None] | None = None

    @property
    def second(self) -> np.ndarray:
        return np.array(self.sides)

    def twins(self) -> np.ndarray:
        """A number for each picture, shared by near copies such as a photo and its erasure."""
        small = np.stack([resized(view, (16, 16)).mean(2).ravel() for view in self.views])
        small -= small.mean(1, keepdims=True)
        small /= np.linalg.norm(small, axis=1, keepdims=True) + 1e-9
        # Joined one by one and not in chains, which could link every plain sky in a set.
        return np.asarray((small @ small.T + np.eye(len(small)) > TWINS_CORRELATE).argmax(1))

    def read(self, sources: Sequence[Source]) -> Steps[None]:
        """A repeated file counts once: its twin across a split would flatter every fit."""
        seen = set()
        for number, source in enumerate(sources):
            yield number / len(sources)
            try:
                content = source.read()
                key = hashlib.sha256(content).hexdigest()
                if (key, source.in_second) in seen:
                    raise Unreadable("The same file is in this set already.")
                self.views.append(view_of(content))
            except (Unreadable, TooLarge, OSError) as error:
                name = f"{self.titles[source.in_second]}/{source.name}"
                self.skipped.append(f"{name}: {error}")
                if self.on_skip:
                    self.on_skip(name, error)
                continue
            seen.add((key, source.in_second))
            self.names.append(source.name)
            self.keys.append(key)
            self.readers.append(source.read)
            self.sides.append(source.in_second)
        for side, title in enumerate(self.titles):
            if (count := self.sides.count(bool(side))) < FEWEST:
                few = f"{title} has {count} different pictures that can be read."
                raise UserError(with_reasons(f"{few} A set needs {FEWEST}.", self.skipped))

    def features(
        self, name: str, compute: Callable[[Pixels], Floats], *, large: bool = False
    ) -> Steps[Floats]:
        """`compute` takes a stack of views. `name` must change whenever its results would."""
        rows: list[Floats] = []
        for start in range(0, len(self.keys), BATCH):
            yield start / len(self.keys)
            batch = {key: start + i for i, key in enumerate(self.keys[start : start + BATCH])}
            packed = self.cache.get(list(batch), name)
            if missing := [key for key in batch if key not in packed]:
                wanted = (batch[key] for key in missing)
                views = [
                    view_of(self.readers[i](), LARGE_SIDE) if large else self.views[i]
                    for i in wanted
                ]
                computed = compute(np.stack(views))
                fresh = dict(zip(missing, map(_packed, computed), strict=True))
                self.cache.put(fresh, name)
                packed |= fresh
            rows += [np.load(io.BytesIO(packed[key])) for key in self.keys[start : start + BATCH]]
        return np.stack(rows)


def _packed(array: Floats) -> bytes:
    file = io.BytesIO()
    np.save(file, array.astype(np.float32))
    return file.getvalue()


def waited_for(work: Future[Result]) -> Steps[Result]:
    while not wait([work], 0.2).done:
        yield 0
    return work.result()


def in_the_background(task: Callable[[], Result]) -> Future[Result]:
    """For one long call, during which the lab must still be able to pause."""
    pool = ThreadPoolExecutor(1)
    work = pool.submit(task)
    pool.shutdown(wait=False)
    return work


def within(start: float, share: float, steps: Steps[Result]) -> Steps[Result]:
    """Report a part's progress as a stretch of the whole."""
    while True:
        try:
            done = next(steps)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        yield start + share * done

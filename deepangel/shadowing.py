"""Our packages `app` and `workers` have names that users give to their own files too."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

PACKAGES = ("app", "workers")
ROOT = Path(__file__).resolve().parent.parent

_swapping = threading.RLock()
_set_aside: dict[str, ModuleType] = {}


def prefer_own_packages() -> None:
    """Search folders that would hide ours last. Child processes inherit the order."""
    sys.path.sort(
        key=lambda folder: (
            Path(folder).resolve() != ROOT
            and any(PathFinder.find_spec(name, [folder]) for name in PACKAGES)
        )
    )


@contextmanager
def own_packages() -> Iterator[None]:
    """Within this, the names mean our packages. Afterwards they are the user's again."""
    with _swapping:
        if taken := [name for name in PACKAGES if _is_taken(name)]:
            path, theirs = list(sys.path), _unloaded(taken)
            prefer_own_packages()
            sys.modules.update(_set_aside)
            try:
                yield
            finally:
                _set_aside.update(_unloaded(taken))
                sys.modules.update(theirs)
                sys.path[:] = path
            return
    yield  # outside the lock, so that threads wait for each other only during a swap


def _is_taken(name: str) -> bool:
    spec = find_spec(name)
    return not (spec and spec.origin and Path(spec.origin).resolve().parent == ROOT / name)


def _unloaded(packages: list[str]) -> dict[str, ModuleType]:
    names = [name for name in list(sys.modules) if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}

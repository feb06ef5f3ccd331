"""Rewrites constraints.txt from what is installed: the project's dependencies, and theirs.

.venv/bin/pip install --upgrade --upgrade-strategy eager --editable '.[dev]'
.venv/bin/python docker/pin.py && make test
"""

from importlib.metadata import requires, version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

if __name__ == "__main__":
    waiting, seen = [("deepangel", "dev")], set()
    while waiting:
        if (wanted := waiting.pop()) not in seen:
            seen.add(wanted)
            for needed in map(Requirement, requires(wanted[0]) or ()):
                if not needed.marker or needed.marker.evaluate({"extra": wanted[1]}):
                    name = canonicalize_name(needed.name)
                    waiting += [(name, extra) for extra in ("", *needed.extras)]
    pins = [
        f"{name}=={version(name)}" for name in sorted({name for name, _ in seen} - {"deepangel"})
    ]
    lines = [
        "# The versions that the tests passed with. docker/pin.py writes this file.",
        *pins,
        "",
    ]
    (Path(__file__).parent.parent / "constraints.txt").write_text("\n".join(lines))

"""What a feature needs from the site. Each declares this in its own `feature.py`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from fastapi import APIRouter
from sqlalchemy.orm import Session

Chore = Callable[[Session], None]


@dataclass(frozen=True)
class Feature:
    pages: Sequence[APIRouter] = ()
    apis: Sequence[APIRouter] = ()
    # By route pattern, for routes that take files: how many bytes of them.
    upload_limits: Mapping[str, int] = field(default_factory=dict)
    # Paths that monitors call by a process's own address, not by the site's name.
    probes: Sequence[str] = ()
    chores: Sequence[Chore] = ()

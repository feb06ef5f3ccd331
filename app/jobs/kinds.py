"""What a kind of job is. Each feature declares its own in its `kinds.py`."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, TypeVar

from pydantic import BaseModel
from sqlalchemy import Select, select

from app.jobs.claims import Claim
from app.tables.jobs import Lane
from app.tables.studies import Study


class Kind(BaseModel):
    """The fields are a job's arguments. They and `name` are stored, so a job that is queued
    during an upgrade needs them to stay as they are."""

    name: ClassVar[str]
    title: ClassVar[str]
    lane: ClassVar[Lane] = "background"
    # How many one process takes on together. Each keeps its memory while it is paused.
    at_once: ClassVar[int] = 4

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "name" in vars(cls):
            KINDS[cls.name] = cls

    def subject(self, job_id: int) -> Select[str]:
        """Finds the name of what this job is for, and nothing once it is no longer wanted."""
        raise NotImplementedError


class ForStudy(Kind):
    study_id: int

    def subject(self, job_id: int) -> Select[str]:
        return select(Study.title).filter_by(id=self.study_id)


class Step(NamedTuple):
    """What a job is about to do, and the share of its work that is done."""

    stage: str
    fraction: float = 0


# A handler is paused only where it yields. One that is quick need not yield at all.
Steps = Iterator[Step]
AKind = TypeVar("AKind", bound=Kind)
Handler = Callable[[Claim, AKind], Steps | None]

KINDS: dict[str, type[Kind]] = {}
HANDLERS: dict[str, Handler[Any]] = {}


def handles(kind: type[AKind]) -> Callable[[Handler[AKind]], Handler[AKind]]:
    def register(handler: Handler[AKind]) -> Handler[AKind]:
        HANDLERS[kind.name] = handler
        return handler

    return register

from typing import ClassVar

from pydantic import BaseModel


class PoolCheck(BaseModel):
    """What the pool check found."""

    FEWEST: ClassVar = 10

    pool_version: int
    # Of the pictures that were in play.
    digest: str | None = None
    # How well a probe tells the erasures' originals from the real pool. None if they were too few.
    auc: float | None = None
    # The AUC that pools which are alike stay under, at these sizes.
    chance_limit: float = 1
    # In words: differences that participants can see, and what else was found.
    cues: list[str] = []
    notes: list[str] = []

    @property
    def content_differs(self) -> bool:
        return self.auc is not None and self.auc > self.chance_limit

    @property
    def failed(self) -> bool:
        return self.content_differs or bool(self.cues)

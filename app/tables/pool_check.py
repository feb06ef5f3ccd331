from typing import ClassVar

from pydantic import BaseModel


class PoolCheck(BaseModel):
    """What the probe found. Each list has the erasures first, then the unaltered photos."""

    FEWEST: ClassVar = 10

    pool_version: int
    sizes: list[int]
    # None if a pool had too few pictures.
    auc: float | None = None
    # The AUC that pools which are alike stay under, at these sizes.
    chance_limit: float = 1
    # The share of each pool that had to be enlarged.
    enlarged: list[float] = [0, 0]

"""Which of a study's answers to use. By default, all of them."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from app.analytics.flags import FLAG_TITLES, Flag
from app.studies.fields import Name

_BlankIsNone = BeforeValidator(lambda value: value or None)


class Filters(BaseModel):
    """Positions and each participant's total are counted before any filter, as in the paper."""

    arm: Annotated[Name | None, _BlankIsNone] = None
    device: Annotated[Literal["phone", "tablet", "desktop"] | None, _BlankIsNone] = None
    since: Annotated[date | None, _BlankIsNone] = None
    until: Annotated[date | None, _BlankIsNone] = None
    without: list[Flag] = []

    def keeping_flagged(self) -> "Filters":
        return self.model_copy(update={"without": []})

    def in_words(self) -> list[str]:
        only = {"arm": self.arm, "device": self.device, "from": self.since, "through": self.until}
        return [f"{name} {value}" for name, value in only.items() if value] + [
            f"without {FLAG_TITLES[flag]}" for flag in self.without
        ]

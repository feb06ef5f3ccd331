"""Which of a study's answers to use. By default, all of them."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from app.tables.studies import Arm

Flag = Literal["too_fast", "same_side", "failed_attention", "shared_address", "after_results"]
FLAG_TITLES: dict[Flag, str] = {
    "too_fast": "answers that came too fast",
    "same_side": "participants with a long run on one side",
    "failed_attention": "participants who failed an attention check",
    "shared_address": "participants who share an address with an earlier one",
    "after_results": "answers given after seeing the results",
}
_BlankIsNone = BeforeValidator(lambda value: value or None)


class Filters(BaseModel):
    """Positions and each participant's total are counted before any filter, as in the paper."""

    arm: Annotated[Arm | None, _BlankIsNone] = None
    device: Annotated[Literal["phone", "tablet", "desktop"] | None, _BlankIsNone] = None
    since: Annotated[date | None, _BlankIsNone] = None
    until: Annotated[date | None, _BlankIsNone] = None
    without: list[Flag] = []

    def in_words(self) -> list[str]:
        only = {"arm": self.arm, "device": self.device, "from": self.since, "through": self.until}
        return [f"{name} {value}" for name, value in only.items() if value] + [
            f"without {FLAG_TITLES[flag]}" for flag in self.without
        ]

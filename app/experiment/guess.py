"""What the game's script sends as an answer."""

from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, Field

from app.tables.experiment import Choice

Milliseconds = Annotated[int, Field(ge=0, le=2**31 - 1)]
Share = Annotated[float, Field(ge=0, le=1)]


class Guess(BaseModel):
    trial: UUID
    choice: Choice
    response_ms: Milliseconds
    hidden_ms: Milliseconds = 0
    zoomed: bool = False
    viewport_width: int | None = Field(None, ge=0, le=100_000)
    viewport_height: int | None = Field(None, ge=0, le=100_000)

    # For the block's options. Each is ignored where the block does not ask for it.
    shown_ms: Milliseconds | None = None
    click: tuple[Share, Share] | None = None
    confidence: int | None = None
    reason: str = Field("", max_length=500, pattern=r"^[^\x00]*$")

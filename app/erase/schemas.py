"""What the erase API takes and gives."""

from datetime import datetime
from typing import Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.ground.geometry import Outline, Stroke
from app.jobs.service import Progress


class Selection(BaseModel):
    """What to erase: every object of a class, outlines by their ids, brush strokes, or a mix."""

    model_config = ConfigDict(extra="forbid")

    object: str | None = Field(default=None, max_length=40, examples=["person"])
    outlines: list[int] = Field(default=[], max_length=100)
    strokes: list[Stroke] = Field(default=[], max_length=200)

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.object or self.outlines or any(not one.rub_out for one in self.strokes)):
            raise ValueError("choose an object, an outline or a painted region to erase")
        return self


class Result(BaseModel):
    steps: int = Field(description="How many erasures stand, and so how often undo will work")
    objects_removed: int
    mask_share: float
    segmenter: str | None
    inpainter: str | None
    preview_url: str
    png_url: str
    jpeg_url: str
    mask_url: str


class Spirit(BaseModel):
    conjurer: str | None
    preview_url: str
    jpeg_url: str


class PhotoState(BaseModel):
    id: UUID
    version: str = Field(description="Names the picture as it stands")
    width: int
    height: int
    scaled_down: bool
    expires_at: datetime
    preview_url: str
    job: Progress = Field(description="The latest job: queued, running, done or failed")
    not_found: str | None = Field(description="The class last asked for, if the photo has none")
    outlines: list[Outline] = Field(description="The objects that can be erased now")
    result: Result | None
    undone: int = Field(description="How often redo will work")
    share_id: UUID | None = Field(description="The offer made from this photo, if one stands")
    spirit: Spirit | None

    @property
    def busy(self) -> bool:
        return self.job.state in ("queued", "running")

    @property
    def classes(self) -> list[str]:
        return list(dict.fromkeys(outline.name for outline in self.outlines))


class AccountRequest(BaseModel):
    service: str = Field(max_length=20, examples=["bluesky"])
    account: str = Field(max_length=300)
    object: str | None = Field(default=None, max_length=40)

"""Places on a photo, as shares of its width and height: brush strokes and outlines."""

from typing import Annotated

from pydantic import BaseModel, Field

Fraction = Annotated[float, Field(ge=0, le=1)]
Point = tuple[Fraction, Fraction]


class Stroke(BaseModel):
    points: list[Point] = Field(min_length=1, max_length=2000, description="x and y, from 0 to 1")
    radius: float = Field(gt=0, le=0.25, description="As a share of the photo's longer side")
    rub_out: bool = Field(default=False, description="Takes the stroke out of the region instead")


class Outline(BaseModel):
    id: int
    name: str
    score: float
    area: float = Field(description="As a share of the photo")
    polygons: list[list[Point]]

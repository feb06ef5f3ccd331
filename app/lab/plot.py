"""The scatter plot of the first two components. It keeps its axes, so more can be placed on it."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from app.ground.templating import templates

WIDTH, HEIGHT, MARGIN, THUMBNAIL = 640, 440, 24, 112


class Point(BaseModel):
    """`side` is 0 or 1 for the two sets, and None for a picture that was placed later."""

    name: str
    side: int | None
    x: float
    y: float
    thumbnail: str


class Plot(BaseModel):
    encoder: str
    encoder_label: str
    encoder_title: str
    titles: tuple[str, str]
    finding: str
    explained: tuple[float, float]
    mean: list[float]
    directions: list[list[float]]
    points: list[Point]

    def placed(self, name: str, vector: Sequence[float], thumbnail: str) -> Point:
        x, y = np.array(self.directions) @ np.subtract(vector, self.mean)
        return Point(name=name, side=None, x=x, y=y, thumbnail=thumbnail)

    def html(self, placed: Sequence[Point] = ()) -> str:
        points = [*self.points, *placed]
        places = np.array([(point.x, -point.y) for point in points])
        shares = (places - places.min(0)) / np.ptp(places, axis=0).clip(1e-9)
        size = np.array([WIDTH, HEIGHT])
        centres = MARGIN + shares * (size - 2 * MARGIN)
        # A thumbnail opens towards the middle, so that it stays inside the plot.
        corners = centres + np.where(shares < 0.5, 10, -10 - THUMBNAIL)
        return templates.get_template("lab/plot.html").render(
            plot=self,
            marks=list(
                zip(points, centres.round(1).tolist(), corners.round().tolist(), strict=True)
            ),
            placed=placed,
            counts=[sum(point.side == side for point in self.points) for side in (0, 1)],
            width=WIDTH,
            height=HEIGHT,
            thumbnail=THUMBNAIL,
        )

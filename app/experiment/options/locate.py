"""A click on where the edit is, scored against the region that was erased."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from sqlalchemy.orm import Session

from app.experiment.guess import Guess
from app.ground.errors import Unreadable
from app.studies.blocks import Trials
from app.tables.base import Json
from app.tables.experiment import Trial
from app.tables.stimuli import Rendition

GRID = 200
# A click this near counts, in cells of the grid: 2% of the picture's width and height.
MARGIN = 4


def record(db: Session, block: Trials, trial: Trial, guess: Guess) -> Json:
    if guess.choice == "real":
        return {}
    if guess.click is None:
        raise Unreadable("Point to where the edit is.")
    x, y = guess.click
    found: Json = {"click_x": round(x, 4), "click_y": round(y, 4)}
    rendition = db.get(Rendition, (trial.target_id, trial.shape))
    if rendition and rendition.outline:
        region = _region(rendition.outline["polygons"])
        inside = region[min(int(y * GRID), GRID - 1), min(int(x * GRID), GRID - 1)]
        found["click_hit"] = int(inside and guess.choice == trial.target_side)
        found["click_chance"] = round(float(region.mean()), 4)
    return found


def _region(polygons: list[list[list[float]]]) -> np.ndarray:
    """A polygon inside another is a gap in it."""
    region = np.zeros((GRID, GRID), bool)
    for points in polygons:
        one = Image.new("1", (GRID, GRID))
        ImageDraw.Draw(one).polygon([(x * GRID, y * GRID) for x, y in points], 1)
        region ^= np.asarray(one)
    widened = Image.fromarray(region).convert("L").filter(ImageFilter.MaxFilter(2 * MARGIN + 1))
    return np.asarray(widened) > 0

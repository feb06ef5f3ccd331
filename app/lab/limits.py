"""What the lab can be asked for: its encoders, and the sizes of sets."""

from collections.abc import Sequence
from typing import Literal

from app.forensics.labelled import number_from

ENCODERS = {"clip": "CLIP ViT-L/14 at 336 px", "dinov2-small": "DINOv2-small", "vit": "ViT-B/16"}
TableName = Literal["separation", "robustness", "explanation", "inversion"]
FEWEST, MOST = 10, 1000


def sampled(names: Sequence[str], most: int = MOST) -> list[str]:
    """At random, but the same each time."""
    return sorted(sorted(names, key=number_from)[:most])

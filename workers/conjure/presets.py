"""The paper's settings, and ones that suit a CPU."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Preset:
    """`widths` are the global generator's, at each halving. The local enhancer has half the first.

    A `guided` generator is also shown the erasure localiser's map of its input, and paints over
    that input through an opacity. With few pairs it could not learn those things unaided.
    """

    side: int
    widths: tuple[int, ...]
    global_blocks: int
    local_blocks: int
    judge_width: int
    perception: Literal["vgg", "resnet"]
    epochs: int
    guided: bool
    batch: int = 4


PRESETS = {
    "paper": Preset(1024, (64, 128, 256, 512, 1024), 9, 3, 64, "vgg", 200, guided=False),
    "cpu": Preset(192, (32, 64, 128, 128), 6, 2, 16, "resnet", 80, guided=True),
}

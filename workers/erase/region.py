"""From the objects to erase to the region to fill: with belongings, a margin and shadows."""

import math

import cv2
import numpy as np

from app.ground.objects import GROUPS
from app.media.photos import Mask, Pixels
from workers.arrays import distance_to, widened, window_around
from workers.erase.shadows import shadow_of
from workers.segment.instances import Instance

LIVING = {"person", *GROUPS["Animals"]}
# Left behind, these would hang in the air.
CARRIED = {*GROUPS["Accessories"], *GROUPS["Sports"], "cell phone", "remote", "toothbrush"}
# These are as often on a table nearby, so they go only if they are well within reach.
SOMETIMES_HELD = {*GROUPS["Tableware"], *GROUPS["Food"], "book", "scissors", "teddy bear"}

# The margin in view pixels: a base, and a share of the object's size (the root of its area).
BASE_MARGIN = 5
MARGIN_PER_SIZE = 0.045
CONFIDENT = 0.7


def region_for(view: Pixels, targets: list[Instance], others: list[Instance]) -> Mask:
    belongings = [one for one in others if _belongs(one, targets, others)]
    taken = targets + belongings
    core = union(taken, view)
    region = core.copy()
    for one in taken:
        margin = BASE_MARGIN + MARGIN_PER_SIZE * math.sqrt(one.mask.sum())
        window = window_around(one.mask, math.ceil(margin) + 1)
        region[window] |= widened(one.mask[window], margin)

    kept = [one for one in others if one.score > CONFIDENT and not any(one is t for t in taken)]
    in_the_way = union([one for one in kept if one.name != "dining table"], view)
    for one in targets:
        if (shadow := shadow_of(view, one.mask, core | in_the_way)).any():
            region |= widened(shadow, BASE_MARGIN + 1)

    # A margin that eats into a neighbour's face does more harm than a thin one.
    faces_and_bodies = union([one for one in kept if one.name in LIVING], view)
    return _without_slivers(region) & ~(faces_and_bodies & ~widened(core, BASE_MARGIN))


def union(instances: list[Instance], view: Pixels) -> Mask:
    mask = np.zeros(view.shape[:2], bool)
    for one in instances:
        mask |= one.mask
    return mask


def _belongs(thing: Instance, targets: list[Instance], others: list[Instance]) -> bool:
    if thing.name in LIVING:
        return False
    window = window_around(thing.mask, 8)
    mask = thing.mask[window]
    around = widened(mask, 6)

    def contact(owner: Instance) -> float:
        return float((owner.mask[window] & around).sum() / (around & ~mask).sum().clip(1))

    owner = max(targets, key=contact)
    rival = max((contact(one) for one in others if one.name == "person"), default=0)
    if contact(owner) <= rival or mask.sum() > 1.5 * owner.mask.sum():
        return False
    if owner.name == "person" and thing.name in CARRIED:
        return contact(owner) > 0.01
    needed = 0.4 if owner.name == "person" and thing.name in SOMETIMES_HELD else 0.75
    return contact(owner) > needed and mask.sum() < 0.3 * owner.mask.sum()


def _without_slivers(region: Mask) -> Mask:
    """Narrow gaps and small islands are mostly missed parts of the object, and would
    seed the fill."""
    gap = 2 + 0.025 * math.sqrt(region.sum())
    grown = widened(region, gap)
    closed = region | (distance_to(~grown) > gap + 0.5)
    _, labels, stats, _ = cv2.connectedComponentsWithStats((~closed).view(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA]
    small = areas < min(0.02 * closed.sum(), areas[1:].max(initial=0))
    return np.asarray(closed | small[labels], bool)

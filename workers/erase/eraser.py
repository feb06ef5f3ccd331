"""The whole erasure of one photo. The site, the command line and the benchmarks all call this."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from app.ground.geometry import Stroke
from app.ground.objects import CLASSES
from app.media.photos import Mask, Photo, Pixels
from workers import compute
from workers.arrays import resized, scaled_size, size_of, smooth_fill, widened, window_around
from workers.catalogue import INPAINTER, SEGMENTER
from workers.choosing import Chosen, choose
from workers.erase.drawing import brushed
from workers.erase.region import CONFIDENT, region_for, union
from workers.inpaint.windows import Inpainter, fill
from workers.segment.instances import Instance, Segmenter, view_for

# The visitor has said that the class is there, so a weaker sign of it is believed.
ASKED_FOR = 0.35
BYSTANDER = 0.5
SURE = 0.75
LOOKS_AGAIN = 3
BRUSH_PIXELS = 2_000_000

Report = Callable[[str, float], None]


@dataclass(frozen=True)
class Scene:
    """A photo's objects. Their masks are at the size of `view`."""

    view: Pixels
    instances: list[Instance]

    @property
    def confident(self) -> list[Instance]:
        return [one for one in self.instances if one.score >= CONFIDENT]

    @property
    def classes(self) -> list[str]:
        return list(dict.fromkeys(one.name for one in self.confident))


@dataclass(frozen=True)
class Erased:
    """`mask` is at the photo's size, and holds every pixel that may have changed."""

    photo: Photo
    mask: Mask
    objects_removed: int


def _unreported(stage: str, progress: float) -> None:
    pass


class Eraser:
    """Models load on first use, so that filling given masks needs no segmenter."""

    @cached_property
    def segmenter(self) -> Chosen[Segmenter]:
        return choose(SEGMENTER)

    @cached_property
    def inpainter(self) -> Chosen[Inpainter]:
        return choose(INPAINTER)

    def survey(self, photo: Photo, asked_for: str | None = None) -> Scene:
        view = view_for(photo)
        thresholds = {name: ASKED_FOR if name == asked_for else BYSTANDER for name in CLASSES}
        with compute.within_memory():
            return Scene(view, _distinct(self.segmenter.model.find(view, thresholds)))

    def erase(
        self,
        photo: Photo,
        scene: Scene,
        object_class: str | None = None,
        picked: Sequence[Instance] = (),
        strokes: Sequence[Stroke] = (),
        report: Report = _unreported,
    ) -> Erased:
        """Erase every object of a class, the picked objects, and what the strokes paint."""
        targets = [one for one in scene.instances if one.name == object_class]
        targets += [one for one in picked if not any(_overlap(one, t) > 0.8 for t in targets)]
        others = [
            one for one in scene.instances if not any(_overlap(one, t) > 0.8 for t in targets)
        ]
        region = region_for(scene.view, targets, others) if targets else union([], scene.view)
        count = max(sum(one.score >= CONFIDENT for one in targets), min(len(targets), 1))

        report("Painting in the background", 0.45)
        erased = self.fill(photo, _at_full_size(region, strokes, photo))
        if not (object_class and targets):
            return replace(erased, objects_removed=count)
        for _ in range(LOOKS_AGAIN):
            report("Checking for leftovers", 0.75)
            with compute.within_memory():
                left = self.segmenter.model.find(view_for(erased.photo), {object_class: BYSTANDER})
            left = [one for one in left if _is_leftover(one, region, others)]
            if not left:
                break
            # What looks like the object inside the fill was grown from a missed edge: widen there.
            seen = union(left, scene.view)
            region |= region_for(scene.view, left, others) | widened(region & widened(seen, 12), 8)
            erased = self.fill(photo, _at_full_size(region, strokes, photo))
        return replace(erased, objects_removed=count)

    def fill(self, photo: Photo, mask: Mask) -> Erased:
        with compute.within_memory():
            pixels = fill(self.inpainter.model, photo.pixels, mask)
        alpha = photo.alpha
        if alpha is not None and mask.any():
            alpha, window = alpha.copy(), window_around(mask, 16)
            alpha[window] = np.where(
                mask[window], smooth_fill(alpha[window], mask[window]).round(), alpha[window]
            )
        return Erased(replace(photo, pixels=pixels, alpha=alpha), mask, objects_removed=0)


def _is_leftover(found: Instance, region: Mask, others: list[Instance]) -> bool:
    """Away from the fill nothing has changed, so a new find there must be sure, and no
    other's part."""
    if widened(region, 12)[found.mask].mean() > 0.5:
        return True
    known = (one for one in others if one.score > found.score and one.name != "dining table")
    return found.score > SURE and not any(one.mask[found.mask].mean() > 0.5 for one in known)


def _overlap(first: Instance, second: Instance) -> float:
    """Intersection over union of two masks."""
    (left, top, right, bottom), other = first.box, second.box
    if left > other[2] or other[0] > right or top > other[3] or other[1] > bottom:
        return 0
    shared = np.count_nonzero(first.mask & second.mask)
    return float(shared / max(1, int(np.count_nonzero(first.mask | second.mask))))


def _distinct(instances: list[Instance]) -> list[Instance]:
    kept: list[Instance] = []
    for one in instances:
        if not any(one.name == other.name and _overlap(one, other) > 0.85 for other in kept):
            kept.append(one)
    return kept


def _at_full_size(region: Mask, strokes: Sequence[Stroke], photo: Photo) -> Mask:
    if strokes:
        scale = min(1, math.sqrt(BRUSH_PIXELS / math.prod(photo.size)))
        region = brushed(_smoothly_resized(region, scaled_size(photo.pixels, scale)), list(strokes))
    return _smoothly_resized(region, photo.size)


def _smoothly_resized(mask: Mask, size: tuple[int, int]) -> Mask:
    return (
        mask
        if size_of(mask) == size
        else resized(mask.astype(np.uint8) * np.uint8(255), size) > 127
    )

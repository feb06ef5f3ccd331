"""Between masks and the shapes that a page works with: outlines and brush strokes."""

import cv2
import numpy as np

from app.ground.geometry import Outline, Point, Stroke
from app.media.photos import Mask
from workers.arrays import size_of
from workers.segment.instances import Instance


def polygons_of(mask: Mask) -> list[list[Point]]:
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    simple = [cv2.approxPolyDP(contour, 0.8, closed=True)[:, 0] for contour in contours]
    return [((one + 0.5) / size_of(mask)).round(4).tolist() for one in simple if len(one) > 2]


def outline_of(number: int, instance: Instance) -> Outline:
    score, area = round(instance.score, 3), round(float(instance.mask.mean()), 5)
    return Outline(
        id=number, name=instance.name, score=score, area=area, polygons=polygons_of(instance.mask)
    )


def instance_of(outline: Outline, size: tuple[int, int]) -> Instance:
    canvas = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(canvas, [_in_pixels(polygon, size) for polygon in outline.polygons], 1)
    left, top, width, height = cv2.boundingRect(canvas)
    return Instance(
        outline.name, outline.score, (left, top, left + width, top + height), canvas > 0
    )


def brushed(region: Mask, strokes: list[Stroke]) -> Mask:
    canvas, size = region.astype(np.uint8), size_of(region)
    for stroke in strokes:
        path = _in_pixels([stroke.points[0], *stroke.points], size)
        thickness = max(1, round(2 * stroke.radius * max(size)))
        cv2.polylines(canvas, [path], False, int(not stroke.rub_out), thickness)
    return canvas > 0


def _in_pixels(points: list[Point], size: tuple[int, int]) -> cv2.typing.MatLike:
    return np.asarray(np.array(points) * size, np.int32)

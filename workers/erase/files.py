"""One erasure from file to file."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from app.ground.errors import UserError
from app.ground.objects import class_named
from app.media import encoding
from app.media.photos import MAX_PIXELS, Mask, Photo, decode
from workers.arrays import resized
from workers.erase.eraser import Eraser
from workers.erase.orders import Order, Place


def erase_file(eraser: Eraser, order: Order, place: Place) -> str:
    """Write the result and its mask at the photo's full size, and say what happened."""
    assert order.photo is not None
    photo = decode(order.photo, MAX_PIXELS)
    if order.mask:
        erased = eraser.fill(photo, _read_mask(order.mask, photo))
        outcome = "filled the mask" if erased.mask.any() else "unchanged, as the mask has no white"
    elif order.object:
        wanted = class_named(order.object)
        scene = eraser.survey(photo, wanted)
        erased = eraser.erase(photo, scene, wanted)
        outcome = f"erased {erased.objects_removed} × {wanted}"
        if not erased.objects_removed:
            outcome = f"unchanged: found no {wanted}"
            outcome += f", only {', '.join(scene.classes)}" if scene.classes else ""
    else:
        raise UserError("This row names neither an object nor a mask.")

    write_files(place, erased.photo, erased.mask)
    return outcome


def write_files(place: Place, photo: Photo, mask: Mask | None = None) -> None:
    edited = mask is None or bool(mask.any())
    with ThreadPoolExecutor(1) as helper:
        coming = None if mask is None else helper.submit(encoding.mask_png, mask)
        if place.result.endswith(".png"):
            files = {place.result: encoding.png(photo, ai_edited=edited)}
        else:
            files = {place.result: encoding.jpeg(photo, 95, ai_edited=edited)}
    if place.mask and coming:
        files[place.mask] = coming.result()
    place.outputs.write(files)


def _read_mask(path: Path, photo: Photo) -> Mask:
    try:
        mask = decode(path, MAX_PIXELS)
    except UserError as error:
        raise UserError(f"Its mask {path.name}: {error}") from error
    (width, height), (photo_width, photo_height) = mask.size, photo.size
    if abs(width / height / (photo_width / photo_height) - 1) > 0.02:
        raise UserError(
            f"Its mask is {width}×{height}, which is not the shape of the upright photo, "
            f"{photo_width}×{photo_height}."
        )
    grey = np.asarray(cv2.cvtColor(mask.pixels, cv2.COLOR_RGB2GRAY))
    if mask.alpha is not None:
        grey = np.minimum(grey, mask.alpha)
    return resized(grey, photo.size) > 127

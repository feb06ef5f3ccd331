"""Reads a mask however it was made, or says why it could mean two things."""

import math
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL import ExifTags, Image
from scipy.ndimage import binary_fill_holes

from app.ground.errors import Unreadable, UserError
from app.media.photos import MAX_PIXELS, Mask, Photo, Pixels, opened, photo_of
from workers.arrays import resized, scaled_size, size_of, widened, window_around

Orientation = Literal["upright", "stored"]
DARK, BRIGHT = 48, 207
GLANCE_SIDE = 256
ADVICE = "Paint what to erase white, on black."


def read_mask(
    path: Path, photo: Photo, turn: Image.Transpose | None, orientation: Orientation | None
) -> Mask:
    """At the upright photo's size. `turn` is what set the photo upright."""
    try:
        with opened(path) as image:
            # A program that writes this tag has shown the photo upright.
            tagged = ExifTags.Base.Orientation in image.getexif()
            drawing = photo_of(image, MAX_PIXELS)
        orientation = orientation or ("upright" if tagged else None)
        return _on_the_photo(_ways_up(drawing, photo, turn, orientation), photo)
    except UserError as error:
        raise type(error)(f"Its mask {path.name}: {error}") from error


def with_margin(mask: Mask) -> Mask:
    """An object's blurred edge lies outside a tight mask, and would be painted back in."""
    margin = max(3, math.sqrt(mask.size) / 170) + 0.02 * math.sqrt(np.count_nonzero(mask))
    wider, window = mask.copy(), window_around(mask, math.ceil(margin) + 1)
    wider[window] = widened(mask[window], margin)
    return mask if wider.all() else wider


def _ways_up(
    drawing: Photo, photo: Photo, turn: Image.Transpose | None, orientation: Orientation | None
) -> list[Photo]:
    ways = [drawing] if turn is None or orientation != "stored" else []
    if turn is not None and (orientation != "upright" or not _fits(drawing, photo)):
        alpha = None if drawing.alpha is None else _turned(drawing.alpha, turn)
        ways.append(Photo(_turned(drawing.pixels, turn), alpha=alpha))
    if fitting := [way for way in ways if _fits(way, photo)]:
        return fitting
    sizes = ("{}×{}".format(*one.size) for one in (ways[0], photo))
    raise Unreadable("It is {}, which is not the shape of the upright photo, {}.".format(*sizes))


def _turned(pixels: Pixels, turn: Image.Transpose) -> Pixels:
    return np.asarray(Image.fromarray(pixels).transpose(turn))


def _fits(drawing: Photo, photo: Photo) -> bool:
    return bool(abs(np.divide(*drawing.size) / np.divide(*photo.size) - 1) <= 0.02)


def _on_the_photo(ways: list[Photo], photo: Photo) -> Mask:
    if showing := [way for way in ways if _shows(way, photo)]:
        mask, *others = (_marked_on_a_copy(way, photo) for way in showing)
    else:
        mask, *others = map(_marked, ways)
    if not mask.any():
        raise Unreadable(f"It marks nothing. {ADVICE}")
    if any((mask & other).sum() < 0.9 * mask.sum() for other in others):
        raise Unreadable(
            "The photo is stored turned or mirrored, and the mask fits it either way. Pass "
            "--mask-orientation upright if it was drawn on the photo as viewers show it, or "
            "stored if a program made it from the stored pixels."
        )
    mask = resized(mask.view(np.uint8) * np.uint8(255), photo.size) > 127
    if not mask.any() or mask.mean() > 0.995:
        raise Unreadable(f"It marks {'the whole photo' if mask.any() else 'nothing'}. {ADVICE}")
    return mask


def _glance(pixels: Pixels, like: Photo) -> Pixels:
    return resized(pixels, scaled_size(like.pixels, min(1, GLANCE_SIDE / max(like.size))))


def _shows(drawing: Photo, photo: Photo) -> bool:
    """Whether it is the photo, cut out or painted on. Black and white match by chance."""
    own = _glance(drawing.pixels, drawing)
    telling = (own.max(2) > DARK) & (own.min(2) < BRIGHT)
    if drawing.alpha is not None:
        telling &= _glance(drawing.alpha, drawing) > BRIGHT
    same = cv2.absdiff(own, _glance(photo.pixels, drawing)).max(2) < 12
    return bool(telling.mean() > 0.02 and same[telling].mean() > 0.5)


def _marked_on_a_copy(drawing: Photo, photo: Photo) -> Mask:
    if (cut := _opaque(drawing, photo)) is not None:
        return _figure(cut)
    differs = cv2.absdiff(drawing.pixels, resized(photo.pixels, drawing.size)).max(2) > 32
    solid = cv2.morphologyEx(differs.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    if not solid.any():
        raise Unreadable(f"It is the photo itself, with nothing marked. {ADVICE}")
    # Paint does not show where the photo has the paint's colour.
    return np.asarray(binary_fill_holes(_figure(solid > 0)))


def _marked(drawing: Photo) -> Mask:
    pixels = drawing.pixels
    if (opaque := _opaque(drawing)) is not None:
        assert drawing.alpha is not None
        firm = pixels[drawing.alpha >= 0.9 * drawing.alpha.max()]
        black, white = (firm.max(1) < DARK).mean(), (firm.min(1) > BRIGHT).mean()
        if _is_colourful(firm):
            return _paint(opaque)
        if black + white < 0.95 or min(black, white) < 0.0005:
            return _figure(opaque)
        pixels = pixels * opaque[..., None]  # a black and white mask, with clear margins

    darkest, brightest = pixels.min(2), pixels.max(2)
    if (white := darkest > BRIGHT).mean() < 0.5 or _border_share(white) < 0.9:
        return _above_ground(brightest)
    if white.all() or _is_colourful(pixels[~white]):
        return white if white.all() else _above_ground(255 - darkest)
    raise Unreadable(
        "It is white around a dark shape, and either could be meant. Invert it to erase the "
        "shape, or use red on black to erase all around it."
    )


def _is_colourful(paint: Pixels) -> bool:
    return bool(np.median(np.ptp(paint, axis=1)) > DARK)


def _opaque(drawing: Photo, photo: Photo | None = None) -> Mask | None:
    """None if the transparency marks nothing, as when it is the photo's own."""
    alpha = drawing.alpha
    if alpha is None or alpha.min() == alpha.max():
        return None if alpha is None or alpha.max() else np.zeros(alpha.shape, bool)
    opaque = alpha > (int(alpha.min()) + int(alpha.max())) / 2
    if photo is None or photo.alpha is None:
        return opaque
    cut = ~opaque & (resized(photo.alpha, size_of(alpha)) > 127)
    return ~cut if cut.any() else None


def _above_ground(strength: Pixels) -> Mask:
    """Faint marks count where they are flat, as labels are. Blur and JPEG's ripples are not."""
    ground, top = int(strength.min()), int(strength.max())
    if ground == top:
        return strength > DARK
    strong = strength > (ground + top) / 2
    flat = cv2.morphologyEx(strength, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    shaded = (
        ~flat & (strength > ground + (top - ground) / 8) & (strength < top - (top - ground) / 4)
    )
    if shaded.mean() > 0.25:
        raise Unreadable(f"It looks like a picture, and not like a mask of this photo. {ADVICE}")
    counts = np.bincount(strength[~strong])
    faint = (strength > counts.argmax()) & ~strong
    labelled = counts.argmax() == ground and faint.any() and flat[faint].mean() > 0.7
    return strong | faint if labelled else strong


def _paint(painted: Mask) -> Mask:
    """Colour on a clear layer marks what to erase, unless it is a sheet with a hole in it."""
    if _is_surrounded(~painted):
        raise Unreadable(f"It is colour around a clear shape, and either could be meant. {ADVICE}")
    return painted


def _figure(part: Mask) -> Mask:
    """Of a part and the rest, the one that the other surrounds. Tools differ on which is clear."""
    for one in (part, ~part):
        if _is_surrounded(one):
            return one
    raise Unreadable(
        f"Neither of its parts lies inside the other, so either could be meant. {ADVICE}"
    )


def _is_surrounded(part: Mask) -> bool:
    return _border_share(part) < (0.45 if part.mean() < 0.4 else 0.3)


def _border_share(part: Mask) -> float:
    return float(np.concatenate([part[0], part[-1], part[:, 0], part[:, -1]]).mean())

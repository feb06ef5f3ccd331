"""What is measured of a picture as it enters a pool."""

import cv2
import numpy as np

from app.ground.errors import UserError
from app.media.photos import Mask, Pixels
from workers.arrays import Floats, blurred, resized, scaled_size, size_of


def perceptual_hash(picture: Pixels) -> int:
    """A 63-bit perceptual hash: which of the coarsest cosine terms are above their median."""
    grey = resized(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32), (32, 32))
    terms = cv2.dct(grey)[:8, :8].ravel()[1:]
    return sum(1 << int(bit) for bit in np.flatnonzero(terms > np.median(terms)))


def largest_difference(first: Pixels, second: Pixels, side: int) -> float:
    """In any neighbourhood of two pictures of one size, seen at most `side` pixels across."""
    size = scaled_size(first, min(1, side / max(size_of(first))))
    gap = resized(first, size).astype(np.float32) - resized(second, size)
    return float(np.abs(blurred(gap, 1)).max())


def delentropy(picture: Pixels) -> float:
    """Larkin's delentropy: half the entropy of the joint histogram of the two gradients."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    across, down = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    counts = cv2.calcHist([across, down], [0, 1], None, [511, 511], [-255.5, 255.5] * 2)
    shares = counts[counts > 0].astype(float) / across.size
    return float(-(shares * np.log2(shares)).sum() / 2)


def refuse_unrelated(original: Pixels, erased: Pixels) -> None:
    """An erasure may repaint nine tenths of a photo, but the rest is the same in its fine detail.

    A plain background has no detail, so there it counts that much of it is the very same colour.
    """

    def locally(values: Floats) -> Floats:
        return np.asarray(cv2.blur(values, (7, 7)).mean(2))

    first, second = (resized(one, (192, 192)).astype(np.float32) for one in (original, erased))
    gap = locally(np.abs(first - second))
    first, second = first - blurred(first, 1.5), second - blurred(second, 1.5)
    detail = locally(first**2 + second**2)
    same_detail = (detail > 1) & (locally((first - second) ** 2) < 0.3 * detail) & (gap < 12)
    same_detail[88:104] = same_detail[:, 88:104] = False  # a mirror image matches along its axis
    if same_detail.mean() < 0.007 and (gap < 3).mean() < 0.3:
        raise UserError(
            "It has next to nothing in common with its original. It is another photo, or was "
            "cropped, turned or recoloured."
        )


def changed_region(original: Pixels, erased: Pixels) -> Mask:
    """Where a ready-made erasure differs from its original by more than saving it again would."""
    gap = cv2.absdiff(resized(original, size_of(erased)), erased).max(2)
    differs = (cv2.GaussianBlur(gap, (0, 0), 1.5) > 14).view(np.uint8)
    side = max(5, max(gap.shape) // 100)
    solid = cv2.morphologyEx(differs, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((2 * side + 1,) * 2, np.uint8)) > 0

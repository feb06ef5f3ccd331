"""What is measured of a picture as it enters a pool."""

import cv2
import numpy as np

from app.media.photos import Mask, Pixels
from workers.arrays import resized, size_of


def perceptual_hash(picture: Pixels) -> int:
    """A 63-bit perceptual hash: which of the coarsest cosine terms are above their median."""
    grey = resized(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32), (32, 32))
    terms = cv2.dct(grey)[:8, :8].ravel()[1:]
    return sum(1 << int(bit) for bit in np.flatnonzero(terms > np.median(terms)))


def delentropy(picture: Pixels) -> float:
    """Larkin's delentropy: half the entropy of the joint histogram of the two gradients."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.int32)
    across, down = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    counts = np.bincount(((across + 255) * 511 + down + 255).ravel())
    shares = counts[counts > 0] / across.size
    return float(-(shares * np.log2(shares)).sum() / 2)


def changed_region(original: Pixels, erased: Pixels) -> Mask:
    """Where a ready-made erasure differs from its original by more than saving it again would."""
    gap = cv2.absdiff(resized(original, size_of(erased)), erased).max(2)
    differs = (cv2.GaussianBlur(gap, (0, 0), 1.5) > 14).view(np.uint8)
    side = max(5, max(gap.shape) // 100)
    solid = cv2.morphologyEx(differs, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((2 * side + 1,) * 2, np.uint8)) > 0

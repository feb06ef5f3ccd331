"""A source's fingerprint: the mean spectrum of the noise that a denoiser finds in its pictures."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from app.forensics.metrics import Array
from app.reports.heat import heat_png

SHIPPED = Path(__file__).parent / "fingerprints.safetensors"
# The paper averages at most this many residuals.
MOST_PICTURES = 1000


@cache
def shipped_fingerprints() -> dict[str, Array]:
    return {name: power.astype(np.float32) for name, power in load_file(SHIPPED).items()}


def name_for(is_fake: bool, source: str) -> str:
    return f"{source} ({'generated' if is_fake else 'real'})"


def _peaks(power: Array) -> Array:
    """How far each frequency stands above its neighbours. The broad shape follows the scene."""
    level = np.log(power + 1e-6)
    around = [np.roll(level, (y, x), (0, 1)) for y in (-3, 0, 3) for x in (-3, 0, 3)]
    peaks = (level - np.median(around, 0)).ravel()
    peaks -= peaks.mean()
    return np.asarray(peaks / max(float(np.linalg.norm(peaks)), 1e-9))


class Library:
    def __init__(self, known: Mapping[str, Array]) -> None:
        self.names = list(known)
        peaks = np.array([_peaks(power) for power in known.values()])
        # What all sources share, such as the JPEG grid, tells none of them apart.
        self.shared = peaks.mean(0)
        own = peaks - self.shared
        self.peaks = own / np.linalg.norm(own, axis=1, keepdims=True).clip(1e-9)

    def closest(self, power: Array) -> str:
        return self.names[int(np.argmax(self.peaks @ _peaks(power)))]


def spectrum_png(power: Array) -> bytes:
    level = np.log(power + 1e-6)
    low, high = np.quantile(level, [0.02, 0.999])
    return heat_png((level - low) / max(high - low, 1e-6))

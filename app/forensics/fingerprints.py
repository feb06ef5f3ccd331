"""A source's fingerprint: the mean spectrum of the noise that a denoiser finds in its pictures."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from app.forensics.stats.metrics import Array
from app.reports.heat import heat_png

SHIPPED = Path(__file__).parent / "fingerprints.safetensors"
# The paper averages at most this many residuals.
MOST_PICTURES = 1000


@cache
def shipped_fingerprints() -> dict[str, Array]:
    return {name: power.astype(np.float32) for name, power in load_file(SHIPPED).items()}


def name_for(is_fake: bool, source: str) -> str:
    return f"{source} ({'generated' if is_fake else 'real'})"


def closest(power: Array, known: Mapping[str, Array]) -> str:
    """The fingerprint whose logarithm correlates best with this spectrum's."""
    levels = np.log(np.reshape([power, *known.values()], (1 + len(known), -1)) + 1e-6)
    return list(known)[int(np.corrcoef(levels)[0, 1:].argmax())]


def spectrum_png(power: Array) -> bytes:
    level = np.log(power + 1e-6)
    low, high = np.quantile(level, [0.02, 0.999])
    return heat_png((level - low) / max(high - low, 1e-6))

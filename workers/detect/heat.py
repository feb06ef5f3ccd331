"""Draws the detectors' evidence over a picture."""

import cv2
import numpy as np
from scipy.special import expit

from app.forensics.stats.calibration import Calibration
from app.media.photos import Pixels
from workers.arrays import Floats, blurred, resized, size_of
from workers.detect.panel import Findings

MAP_SIDE = 64
SMALLEST_OUTLINE = 0.002


def places_of(findings: Findings, calibration: Calibration) -> Floats | None:
    """The calibrated log-odds of each place, by the detectors that make the verdict."""
    maps = [
        calibration.detectors[label].platt(resized(found.places, (MAP_SIDE, MAP_SIDE)))  # type: ignore[arg-type]
        for label, found in findings.items()
        if label in calibration.counted and found.places is not None
    ]
    return blurred(calibration.fused(np.mean(maps, 0)), 1.2) if maps else None  # type: ignore[arg-type]


def heat_map(picture: Pixels, log_odds: Floats) -> Pixels:
    """The picture in dim grey, glowing where the odds are better than even."""
    heat = resized((2 * expit(log_odds) - 1).clip(0, 1).astype(np.float32), size_of(picture))
    glow = cv2.applyColorMap((60 + 180 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    cover = 0.7 * np.minimum(1, 2.5 * heat)[..., None]
    grey = 0.7 * cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)[..., None]
    return np.asarray(grey * (1 - cover) + glow * cover, np.uint8)


def draw_outline(drawing: Pixels, log_odds: Floats) -> bool:
    """Say whether there was anything to outline."""
    region = resized(log_odds, size_of(drawing)) > 0
    contours, _ = cv2.findContours(
        region.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    large = [one for one in contours if cv2.contourArea(one) > SMALLEST_OUTLINE * region.size]
    width = max(1, round(max(drawing.shape) / 300))
    cv2.drawContours(drawing, large, -1, (255, 255, 255), width, cv2.LINE_AA)
    return bool(large)

"""Colour that a file states in other ways than 8 bits and an ICC profile."""

import struct
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

D65, D50 = (0.3127, 0.3290), (0.3457, 0.3585)
# By their codes in ITU-T H.273: a name, then red, green, blue and white as x and y.
GAMUTS: dict[int, tuple[str, list[tuple[float, float]]]] = {
    1: ("BT.709", [(0.640, 0.330), (0.300, 0.600), (0.150, 0.060), D65]),
    5: ("BT.601 PAL", [(0.640, 0.330), (0.290, 0.600), (0.150, 0.060), D65]),
    6: ("BT.601 NTSC", [(0.630, 0.340), (0.310, 0.595), (0.155, 0.070), D65]),
    9: ("BT.2020", [(0.708, 0.292), (0.170, 0.797), (0.131, 0.046), D65]),
    11: ("DCI-P3", [(0.680, 0.320), (0.265, 0.690), (0.150, 0.060), (0.314, 0.351)]),
    12: ("Display P3", [(0.680, 0.320), (0.265, 0.690), (0.150, 0.060), D65]),
}
GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
PQ, HLG = 16, 18
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
# Programs put 8, 10 or 12 bits in wider samples without saying so.
WHITES = [2.0**bits - 1 for bits in (1, 8, 10, 12, 16, 24, 31, 32)]

Reals = NDArray[np.float64]


def in_eight_bits(samples: NDArray[Any]) -> NDArray[np.uint8]:
    """White is the smallest usual maximum that holds the samples. Odd ranges are stretched."""
    real = samples.dtype.kind == "f"
    finite = np.isfinite(samples) if real else True
    low, high = (float(end(samples, where=finite, initial=0)) for end in (np.min, np.max))
    # Filters and bright lamps leave real numbers a little outside their range.
    white = next((one for one in WHITES if high <= one * (2 if real and one == 1 else 1)), high)
    if low < -white / 4 or 0 < high < white / 16:
        white = high
    else:
        low = 0
    result = np.empty(samples.shape, np.uint8)
    for top in range(0, len(samples), 256):  # in bands, to spare memory
        band = (samples[top : top + 256].astype(np.float32) - low) * (255 / (white - low))
        result[top : top + 256] = np.nan_to_num(band).clip(0, 255).round()
    return result


@cache
def profile_for(primaries: int, transfer: int) -> bytes | None:
    """The ICC profile that says what an nclx box says, or None if that is sRGB."""
    primaries = primaries if primaries in GAMUTS else 1
    if primaries == 1 and transfer not in (*GAMMAS, PQ, HLG):
        return None
    name, corners = GAMUTS[primaries]
    *colours, white = map(_xyz, corners)
    to_xyz = np.transpose(colours) * np.linalg.solve(np.transpose(colours), white)
    gains = np.diag(BRADFORD @ _xyz(D50) / (BRADFORD @ white))
    adapted = np.linalg.inv(BRADFORD) @ gains @ BRADFORD @ to_xyz
    light = _light(np.linspace(0, 1, 256), transfer)
    curve = struct.pack(">4s4xI", b"curv", 256) + (light * 65535).round().astype(">u2").tobytes()
    tags = {
        b"desc": struct.pack(">4s4xI12s80x", b"desc", len(name) + 1, name.encode()),
        b"cprt": struct.pack(">4s4x16s", b"text", b"No copyright"),
        b"wtpt": b"XYZ \0\0\0\0" + _fixed(_xyz(D50)),
    }
    for letter, colour in zip((b"r", b"g", b"b"), adapted.T, strict=True):
        tags |= {letter + b"XYZ": b"XYZ \0\0\0\0" + _fixed(colour), letter + b"TRC": curve}
    return _icc(tags)


def _light(signal: Reals, transfer: int) -> Reals:
    """Viewers show video's curves as sRGB's. HDR's highlights are rolled off to fit."""
    if transfer in GAMMAS:
        return signal ** GAMMAS[transfer]
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        share = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
        nits = 10_000 * share
    elif transfer == HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    else:
        return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    light = nits / 203  # HDR's reference white
    return np.where(light < 0.5, light, 1 - 0.25 / np.maximum(light, 0.5))


def _xyz(point: tuple[float, float]) -> Reals:
    x, y = point
    return np.array([x / y, 1, (1 - x - y) / y])


def _fixed(numbers: Reals) -> bytes:
    return (numbers * 65536).round().astype(">i4").tobytes()


def _icc(tags: dict[bytes, bytes]) -> bytes:
    """Version 2.1, for a display. Each tag's length must be a multiple of four."""
    table, at = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, content in tags.items():
        table += struct.pack(">4sII", name, at, len(content))
        at += len(content)
    header = struct.pack(
        ">I4xI12s6H4s28x", at, 0x02100000, b"mntrRGB XYZ ", 2026, 1, 1, 0, 0, 0, b"acsp"
    )
    illuminant = _fixed(np.array([0.9642, 1, 0.8249]))
    return (header + illuminant).ljust(128, b"\0") + table + b"".join(tags.values())

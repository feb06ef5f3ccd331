"""Wavelet scattering of a picture's luminance, by Kymatio.

One transform at the largest scale serves every J: a smaller J keeps the paths below it.
"""

from functools import cache
from itertools import product

import numpy as np
import torch

# `kymatio.torch` also imports the 3-D transform, which today's SciPy cannot run.
from kymatio.scattering2d.frontend.torch_frontend import ScatteringTorch2D
from torch import Tensor

from app.media.photos import Pixels
from workers import compute
from workers.arrays import Floats
from workers.embed.collection import SIDE

SCALES = (3, 4, 5, 6)
# Four angles give the paper's 61 coefficients at J = 3.
ANGLES = 4
_WAVELETS = [scale for scale, _ in product(range(max(SCALES)), range(ANGLES))]
# The scales on the way to each coefficient, in Kymatio's order.
PATHS: list[tuple[int, ...]] = [(), *((scale,) for scale in _WAVELETS)]
PATHS += [(first, second) for first, second in product(_WAVELETS, repeat=2) if second > first]


@cache
def transform() -> ScatteringTorch2D:
    return ScatteringTorch2D(max(SCALES), (SIDE, SIDE), ANGLES).to(compute.device())


def scatter(pictures: Tensor) -> Tensor:
    """N×3×H×W in 0–1, to pictures × patches × coefficients."""
    grey = torch.einsum("nchw,c->nhw", pictures, pictures.new_tensor([0.299, 0.587, 0.114]))
    coefficients: Tensor = transform()(grey.contiguous())
    return coefficients.flatten(2).mT


@torch.no_grad()
def scattering_of(views: Pixels) -> Floats:
    return np.asarray(scatter(compute.as_tensor(views) / 255).cpu())


def below(scale: int) -> list[int]:
    return [index for index, path in enumerate(PATHS) if all(step < scale for step in path)]


def logged(coefficients: Tensor) -> Tensor:
    """Coefficients span orders of magnitude, so regressions take their logarithms."""
    return (coefficients.clamp(min=0) + 1e-5).log()


def by_order(coefficients: Floats, scale: int) -> dict[str, Floats]:
    """Averaged over angles, to pictures × patches. At J = 3 that leaves the paper's seven."""
    distinct = dict.fromkeys(PATHS[index] for index in below(scale))
    return {
        f"S{len(path)} {','.join(map(str, path))}".strip(): coefficients[
            ..., [index for index, other in enumerate(PATHS) if other == path]
        ].mean(-1)
        for path in distinct
    }

"""Moves pictures along a component with a change that is bounded at every pixel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor

from app.media.photos import Pixels
from workers import compute
from workers.arrays import Floats, blurred
from workers.embed import scattering
from workers.embed.collection import Collection, Steps, within
from workers.embed.encoders import Network
from workers.embed.regressors import fitted_ridge, standardiser
from workers.embed.separation import Separation

# In grey levels, of 255.
EPSILON = 8
STEPS, WAYPOINT_EVERY, RATE = 20, 4, 0.25
# What one ε of mean difference between neighbouring pixels costs, in the component's deviations.
SMOOTHNESS = 1.0
PICTURES_A_SET = 3
SINGLE_SCALE = 4
DIRECT, SINGLE, ENSEMBLE, NOISE = (
    "Through the encoder",
    f"Scattering, J = {SINGLE_SCALE}",
    "Scattering, ensemble",
    "Random change",
)
# Predicts the component for N×3×H×W pictures, in its standard deviations.
Predictor = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Moved:
    """`path` is where the encoder really puts the picture on the way, whatever steered it."""

    method: str
    picture: int
    after: Pixels
    path: Floats
    displacement: float
    psnr: float


def edge_mask(view: Pixels) -> Floats:
    """Near one on texture and boundaries, and near zero where the picture is plain."""
    grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY).astype(np.float32)
    edges = blurred(np.hypot(*np.gradient(blurred(grey, 1))), 3)
    return np.asarray((edges / max(float(np.quantile(edges, 0.8)), 1e-3)).clip(0, 1), np.float32)


def invert(
    predict: Predictor, view: Pixels, sign: int, mask: Floats | None, steps: int
) -> Steps[list[Pixels]]:
    """Climb the prediction with δ = ε·tanh(u). Gives the picture at each waypoint."""
    original = compute.as_tensor(view) / 255
    reach = 1 if mask is None else torch.tensor(mask, device=original.device)
    free = torch.zeros_like(original, requires_grad=True)
    optimiser, waypoints = torch.optim.Adam([free], RATE, eps=1e-12), [view]

    def changed() -> tuple[Tensor, Tensor]:
        share = free.tanh() * reach
        return (original + EPSILON / 255 * share).clamp(0, 1), share

    for step in range(1, steps + 1):
        yield step / steps
        picture, share = changed()
        variation = share.diff(dim=2).abs().mean() + share.diff(dim=3).abs().mean()
        optimiser.zero_grad()
        torch.autograd.backward(SMOOTHNESS * variation - sign * predict(picture).sum())
        optimiser.step()
        if step % WAYPOINT_EVERY == 0 or step == steps:
            levels = (changed()[0].detach()[0].permute(1, 2, 0) * 255).round()
            waypoints.append(levels.byte().cpu().numpy())
    return waypoints


def through_encoder(network: Network, found: Separation, component: int) -> Predictor:
    spread = found.coordinates[:, component].std()
    direction = torch.tensor(found.directions[component] / spread).float().to(compute.device())
    return lambda pictures: network.embed(pictures) @ direction


def through_scattering(coefficients: Floats, targets: Floats, scales: Sequence[int]) -> Predictor:
    """The mean of one ridge regression a scale, which is again linear in the coefficients."""
    features = scattering.logged(torch.from_numpy(coefficients).mean(1)).numpy()
    mean, spread = standardiser(features)
    slopes = np.zeros(features.shape[1], np.float32)
    for kept in map(scattering.below, scales):
        fit = fitted_ridge(((features - mean) / spread)[:, kept], targets)
        slopes[kept] += fit.coef_ / spread[kept] / len(scales)
    weights = torch.tensor(slopes, device=compute.device())
    return lambda pictures: scattering.logged(scattering.scatter(pictures).mean(1)) @ weights


def inversions(
    pictures: Collection, network: Network, found: Separation, coefficients: Floats
) -> Steps[list[Moved]]:
    """Pictures drawn at random from each set move towards the other, and train no regressor."""
    rng, second, component = np.random.default_rng(0), pictures.second, found.leading
    chosen = np.concatenate(
        [rng.choice(np.flatnonzero(x), PICTURES_A_SET, False) for x in (~second, second)]
    )
    spread, rest = found.coordinates[:, component].std(), np.setdiff1d(range(len(second)), chosen)
    surrogate = partial(
        through_scattering, coefficients[rest], found.coordinates[rest, component] / spread
    )
    predictors = {
        DIRECT: through_encoder(network, found, component),
        SINGLE: surrogate([SINGLE_SCALE]),
        ENSEMBLE: surrogate(scattering.SCALES),
    }
    moved = []
    for number, index in enumerate(chosen.tolist()):
        view, sign, journeys = pictures.views[index], -1 if second[index] else 1, {}
        for method, predict in predictors.items():
            steps = invert(
                predict, view, sign, None if method == DIRECT else edge_mask(view), STEPS
            )
            journeys[method] = yield from within(number / len(chosen), 0, steps)
        journeys[NOISE] = [view, _scrambled(view, journeys[ENSEMBLE][-1], rng)]
        for method, waypoints in journeys.items():
            path = found.project(network.vectors(np.stack(waypoints)))
            displacement = sign * (path[-1, component] - path[0, component]) / spread
            psnr = min(99.0, cv2.PSNR(view, waypoints[-1]))
            moved.append(Moved(method, index, waypoints[-1], path, float(displacement), psnr))
    return moved


def _scrambled(view: Pixels, after: Pixels, rng: np.random.Generator) -> Pixels:
    """As large a change at each pixel, with a random sign: any change moves an embedding a bit."""
    change = (after.astype(int) - view) * rng.choice([-1, 1], (*view.shape[:2], 1))
    return np.asarray((view + change).clip(0, 255), np.uint8)

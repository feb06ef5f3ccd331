"""How much of a component a descriptor predicts, on pictures that the fit never saw."""

import copy
from collections.abc import Callable

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold
from torch import Tensor, nn
from torch.nn import functional as F

from app.ground.errors import UserError
from workers import compute
from workers.arrays import Floats
from workers.embed.collection import Steps

FOLDS = 5
WIDTH, BATCH, EPOCHS, PATIENCE = 32, 32, 40, 6
Fit = Callable[[Floats, Floats, Floats], Floats]


def standardiser(features: Floats) -> tuple[Floats, Floats]:
    return features.mean(0), features.std(0) + 1e-6


def fitted_ridge(features: Floats, targets: Floats) -> RidgeCV:
    """On standardised features. Each target's penalty is chosen by leaving one out."""
    penalties = features.shape[1] * np.logspace(-4, 3, 15)
    return RidgeCV(penalties, alpha_per_target=targets.ndim > 1).fit(features, targets)


def ridge(features: Floats, targets: Floats, unseen: Floats) -> Floats:
    flat, flat_unseen = (x.reshape(len(x), -1) for x in (features, unseen))
    return np.asarray(fitted_ridge(flat, targets).predict(flat_unseen)).reshape(len(unseen), -1)


def mlp(features: Floats, targets: Floats, unseen: Floats) -> Floats:
    inputs = nn.Linear(features[0].size, WIDTH)
    layers = nn.Flatten(), nn.Dropout(0.1), inputs, nn.GELU(), nn.Linear(WIDTH, targets.shape[1])
    # Adam moves every weight alike, so a wide input needs a smaller step.
    rate = min(5e-3, 1 / features[0].size)
    return _trained(nn.Sequential(*layers), rate, features, targets, unseen)


class _PatchAttention(nn.Module):
    """Describes each patch, knowing where it is, and learns which patches to listen to."""

    def __init__(self, patches: int, features: int, targets: int) -> None:
        super().__init__()
        self.describe = nn.Linear(features, WIDTH)
        self.place = nn.Parameter(torch.zeros(patches, WIDTH))
        self.heed = nn.Linear(WIDTH, 1)
        self.answer = nn.Linear(WIDTH, targets)

    def forward(self, patches: Tensor) -> Tensor:
        described = F.gelu(self.describe(patches) + self.place)
        answer: Tensor = self.answer((self.heed(described).softmax(1) * described).sum(1))
        return answer


def attention(features: Floats, targets: Floats, unseen: Floats) -> Floats:
    network = _PatchAttention(features.shape[1], features.shape[2], targets.shape[1])
    return _trained(network, 1e-2, features, targets, unseen)


def _trained(
    network: nn.Module, rate: float, features: Floats, targets: Floats, unseen: Floats
) -> Floats:
    """A sixth of the training pictures only says when to stop."""
    x, y, new = (
        torch.tensor(a, dtype=torch.float32, device=compute.device())
        for a in (features, targets, unseen)
    )
    order = torch.randperm(len(x))
    watched, used = order[: len(x) // 6], order[len(x) // 6 :]
    network.to(compute.device())
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.1, fused=True)
    best, best_error, best_epoch = network, float("inf"), 0
    for epoch in range(EPOCHS):
        for batch in used[torch.randperm(len(used))].split(BATCH):
            optimiser.zero_grad()
            torch.autograd.backward(F.mse_loss(network.train()(x[batch]), y[batch]))
            optimiser.step()
        with torch.no_grad():
            error = F.mse_loss(network.eval()(x[watched]), y[watched]).item()
        if error < best_error:
            best, best_error, best_epoch = copy.deepcopy(network), error, epoch
        if epoch - best_epoch >= PATIENCE:
            break
    return np.asarray(best(new).detach().cpu())


def fits_for(features: Floats) -> dict[str, Fit]:
    return {"ridge": ridge, "mlp": mlp} | ({"attention": attention} if features.ndim == 3 else {})


def cross_validated(
    fit: Fit, features: Floats, targets: Floats, groups: np.ndarray
) -> Steps[Floats]:
    """R² of each target, over every picture's prediction from the folds that it is not in.

    A group stays on one side, or a fit would score by remembering a picture's twin.
    """
    if len(set(groups)) < FOLDS:
        raise UserError(
            "Nearly all of these pictures are copies of a few, so no fit can be tested."
        )
    targets = (targets - targets.mean(0)) / (targets.std(0) + 1e-12)
    predicted = np.zeros_like(targets)
    for fold, (train, test) in enumerate(
        GroupKFold(FOLDS, shuffle=True, random_state=0).split(targets, groups=groups)
    ):
        yield fold / FOLDS
        torch.manual_seed(fold)
        mean, spread = standardiser(features[train])
        seen, unseen = ((features[part] - mean) / spread for part in (train, test))
        predicted[test] = fit(seen, targets[train], unseen.clip(-6, 6))
    return np.asarray(r2_score(targets, predicted, multioutput="raw_values"))

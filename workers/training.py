"""What every training command shares: the optimiser, the schedule, checkpoints and export."""

import hashlib
import io
import logging
import pickle
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.progress import track
from safetensors.torch import save
from torch import Tensor, nn
from torchvision.utils import save_image

from app.ground.errors import Conflict, UserError
from app.ground.writing import refuse_unwritable, whole_file, write_whole
from app.media.listing import photos_in, say_skipped
from app.media.photos import Pixels, decode, flattened

log = logging.getLogger(__name__)

CHECKPOINT = "checkpoint.pt"
CHECKPOINT_SECONDS = 120


def training_photos(folders: list[Path], smallest_side: int, max_pixels: int) -> list[Pixels]:
    photos = []
    for path in track([path for folder in folders for path in photos_in(folder)], "Reading photos"):
        try:
            pixels = flattened(decode(path, max_pixels))
        except UserError as error:
            say_skipped(path, error)
            continue
        if min(pixels.shape[:2]) >= smallest_side:
            photos.append(pixels)
        else:
            say_skipped(path, f"Its short side is under {smallest_side} pixels.")
    if not photos:
        raise UserError(f"Found no photos of at least {smallest_side} pixels a side to train on.")
    log.info("Training on %d photos", len(photos))
    return photos


class Optimiser:
    """Muon for the hidden layers and AdamW for the rest, which suits a short run on a CPU."""

    def __init__(self, network: nn.Module, rate: float, weight_decay: float) -> None:
        self.rate = rate
        self.parameters = [p for p in network.parameters() if p.requires_grad]
        hidden = [p for p in self.parameters if p.ndim > 1 and min(p.shape[:2]) >= 24]
        rest = [p for p in self.parameters if not any(p is q for q in hidden)]
        # Muon takes matrices only, so it steps 2-D views of the convolution kernels.
        self.views = [(p, _as_matrix(p.detach())) for p in hidden]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.Muon(
                [view for _, view in self.views], rate, weight_decay, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(rest, rate, betas=(0.9, 0.99), weight_decay=0, fused=True),
        ]

    def step(self, loss: Tensor, progress: float) -> None:
        """The rate warms up over the first 2% of the run and falls to zero over the last 60%."""
        for parameter in self.parameters:
            parameter.grad = None
        torch.autograd.backward(loss, inputs=self.parameters)
        nn.utils.clip_grad_norm_(self.parameters, 5)
        for parameter, view in self.views:
            assert parameter.grad is not None
            view.grad = _as_matrix(parameter.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = self.rate * min(progress / 0.02, 1, (1 - progress) / 0.6)
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self.parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)


def _as_matrix(weight: Tensor) -> Tensor:
    return weight.permute(0, 2, 3, 1).view(len(weight), -1) if weight.ndim == 4 else weight


def signature_of(recipe: object) -> str:
    return hashlib.sha256(ascii(recipe).encode()).hexdigest()[:16]


def claim_folder(folder: Path, *results: str) -> None:
    """Files that match these patterns may be replaced only by the run whose checkpoint is there."""
    refuse_unwritable(folder / CHECKPOINT)
    if (folder / CHECKPOINT).exists():
        _checkpoint_in(folder)
    elif taken := [path for pattern in results for path in folder.glob(pattern)]:
        raise Conflict(f"{taken[0]} exists, and is not from this run. Choose another --out.")


def _checkpoint_in(folder: Path) -> dict[str, Any]:
    try:
        saved = torch.load(folder / CHECKPOINT, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError):
        saved = None
    if not (isinstance(saved, dict) and "signature" in saved):
        raise Conflict(
            f"{folder / CHECKPOINT} is not from `deepangel train`. Choose another --out."
        )
    return saved


def resumable_steps(
    folder: Path, steps: int, seed: int, state: dict[str, Any], recipe: object
) -> Iterator[tuple[float, np.random.Generator, bool]]:
    """Yield each step's progress, its random numbers, and whether a checkpoint follows it.

    Randomness depends on the seed and the step alone, so a resumed run equals an unbroken one.
    `recipe` is whatever else decides the result, such as the data: another's run is not resumed.
    """
    checkpoint, done = folder / CHECKPOINT, 0
    signature = signature_of((seed, recipe))
    if checkpoint.exists():
        saved = _checkpoint_in(folder)
        if saved["signature"] != signature:
            raise UserError(
                f"{folder} holds a run with other data or options. Choose another --out."
            )
        done = saved["step"]
        for name, part in state.items():
            part.load_state_dict(saved[name])

    last_saved = time.monotonic()
    for step in track(range(done, steps), "Training", total=steps, completed=done):
        due = step == steps - 1 or time.monotonic() - last_saved > CHECKPOINT_SECONDS
        rng = np.random.default_rng([seed, step])
        torch.manual_seed(rng.integers(2**62))
        yield (step + 0.5) / steps, rng, due
        if due:
            parts = {name: part.state_dict() for name, part in state.items()}
            save_tensors({"step": step + 1, "signature": signature} | parts, checkpoint)
            last_saved = time.monotonic()


def export(network: nn.Module, path: Path, **notes: str) -> None:
    weights = {
        name: (value.half() if value.is_floating_point() else value).contiguous().cpu()
        for name, value in network.state_dict().items()
    }
    write_whole(path, save(weights, notes or None))


def save_tensors(tensors: object, path: Path) -> None:
    # Given the file itself, torch would turn a full disk into an error of its own.
    content = io.BytesIO()
    torch.save(tensors, content)
    write_whole(path, content.getvalue())


def save_sheet(pictures: Tensor, path: Path, across: int) -> None:
    with whole_file(path) as file:
        save_image(pictures, file, "png", nrow=across)

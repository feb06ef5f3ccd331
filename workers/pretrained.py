"""Loads the frozen public networks that several of the project's models stand on."""

import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import Dinov2Model
from transformers.utils import logging as transformers_logging

from workers import compute, hub

DINO_PATCH, DINO_WIDTH = 14, 384
# While it loads, transformers patches torch and sets its default type, for every thread. So loads
# take turns, and are all in the type that a running erasure expects.
_loading = threading.Lock()


def frozen(kind: Any, folder: Path, **options: Any) -> Any:
    """Loading reports harmless unused weights. The bars come back on, as downloads share them."""
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        with _loading:
            network = kind.from_pretrained(folder, dtype=torch.float32, **options)
    finally:
        transformers_logging.enable_progress_bar()
    return compute.placed(network.eval().requires_grad_(False))


@cache
def dinov2() -> Any:
    """Cast once, which spares autocast a copy of the weights at every call."""
    return frozen(Dinov2Model, hub.DINOV2.fetch().parent).to(compute.fast_dtype())


@torch.no_grad()
def dino_tokens(pictures: Tensor, layers: Sequence[int]) -> Tensor:
    """N×3×H×W in 0–255, to N×tokens×layers×384, each normalised. The class token is first."""
    batch = compute.imagenet_normalised(pictures / 255).to(compute.fast_dtype())
    states = dinov2()(pixel_values=batch, output_hidden_states=True).hidden_states
    return F.layer_norm(torch.stack([states[layer] for layer in layers], 2), (DINO_WIDTH,))

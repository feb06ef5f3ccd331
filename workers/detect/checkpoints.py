"""Loads our weights, or the authors' own, for the paper's four detectors. Only arrays are read."""

import json
import pickle
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from torch import Tensor

from app.ground.errors import Unavailable
from workers.detect.networks import PUBLISHED, Architecture, TraceNetwork

# Training scripts often save their best score beside the weights, as a NumPy number.
_NUMBERS: list[Any] = [np.dtype, np.dtypes.Float32DType, np.dtypes.Float64DType]
_NUMBERS += [
    (np.float64().__reduce__()[0], f"numpy.{m}.multiarray.scalar") for m in ("core", "_core")
]


def load_network(path: Path) -> TraceNetwork:
    """The file's name starts with the kind of detector, as in `grag2021-progan.pth`."""
    try:
        design, weights = _ours(path) if path.suffix == ".safetensors" else _theirs(path)
        network = TraceNetwork(design)
        network.load_state_dict(weights)
    except pickle.UnpicklingError as error:
        raise Unavailable(f"{path.name} holds more than weights, so it was not opened.") from error
    except (RuntimeError, KeyError, TypeError, EOFError, AttributeError, SafetensorError) as error:
        raise Unavailable(
            f"{path.name} does not hold weights of the detector that it names."
        ) from error
    return network.eval()


def _ours(path: Path) -> tuple[Architecture, dict[str, Tensor]]:
    with safe_open(path, "pt") as file:
        return Architecture(**json.loads(file.metadata()["design"])), load_file(path)


def _theirs(path: Path) -> tuple[Architecture, dict[str, Tensor]]:
    with torch.serialization.safe_globals(_NUMBERS):
        saved = torch.load(path, map_location="cpu", weights_only=True)
    saved = saved.get("model") or saved.get("state_dict") or saved
    named = {name.removeprefix("module."): value for name, value in saved.items()}
    (design,) = (one for kind, one in PUBLISHED.items() if path.name.lower().startswith(kind))
    if blocks := [int(found[1]) for name in named if (found := re.match(r"block(\d+)\.", name))]:
        design = replace(design, backbone="legacy_xception", last=f"block{max(blocks)}")
    weights = {}
    for name, value in named.items():
        part, _, field = name.partition(".")
        if part in ("fc", "convout"):
            weights[f"head.{field}"] = value[..., None, None] if value.ndim == 2 else value
        else:
            weights[f"trunk.{name}"] = value
    return design, weights

"""Where networks run and in what precision, and how pixels become tensors."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.fusion import fuse_conv_bn_weights
from torchvision.transforms.functional import normalize

from app.ground.errors import OUT_OF_MEMORY, Unavailable, reason_of

log = logging.getLogger(__name__)

Network = TypeVar("Network", bound=torch.nn.Module)


@cache
def device() -> torch.device:
    """A GPU counts as available even if this build of torch has no code for it, so try it."""
    if torch.cuda.is_available():
        try:
            with warnings.catch_warnings(action="ignore"):
                one = torch.ones(1, 1, 1, 1, device="cuda")
                torch.conv2d(one, one @ one).item()
            return torch.device("cuda")
        except Exception as error:
            log.warning("Using the CPU, as PyTorch cannot use this GPU: %s", reason_of(error))
    return torch.device("cpu")


@cache
def fast_dtype() -> torch.dtype:
    """Half precision where the hardware has it. Emulated, it is slower than fp32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def autocast(*, training: bool = False) -> torch.autocast:
    # Training in fp16 would need loss scaling, so cards without bf16 train in fp32.
    enabled = fast_dtype() == torch.bfloat16 or (fast_dtype() == torch.float16 and not training)
    return torch.autocast(device().type, fast_dtype() if enabled else torch.bfloat16, enabled)


def placed(network: Network) -> Network:
    return network.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]


def fold_batch_norms(resnet: torch.nn.Module) -> None:
    """Merge each frozen batch norm into the convolution before it, saving a pass over memory."""
    for parent in list(resnet.modules()):
        for (_, first), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(first, torch.nn.Conv2d) and hasattr(norm, "running_var"):
                stats = norm.state_dict()
                first.weight, first.bias = fuse_conv_bn_weights(
                    *(first.weight, first.bias, stats["running_mean"], stats["running_var"]),
                    *(1e-5, stats["weight"], stats["bias"]),
                )
                setattr(parent, name, torch.nn.Identity())


def as_tensor(array: NDArray[Any]) -> Tensor:
    """H×W×C, or a stack of them, as N×C×H×W with channels last in memory."""
    tensor = torch.tensor(np.ascontiguousarray(array), device=device())
    return tensor.reshape(-1, *tensor.shape[-3:]).permute(0, 3, 1, 2)


def imagenet_normalised(batch: Tensor) -> Tensor:
    normalised: Tensor = normalize(batch, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    return normalised


def device_name() -> str:
    return f"GPU ({torch.cuda.get_device_name()})" if device().type == "cuda" else "CPU"


@contextmanager
def within_memory() -> Iterator[None]:
    """Running out of memory fails this one piece of work, and leaves the models ready
    for the next."""
    try:
        yield
    except (RuntimeError, MemoryError, cv2.error) as error:
        # On a CPU, torch and OpenCV tell it by their words alone.
        in_words = re.search("can't allocate memory|Insufficient memory|bad_alloc", str(error))
        if not (in_words or isinstance(error, torch.OutOfMemoryError | MemoryError)):
            raise
        error.__traceback__ = None  # its frames hold the tensors that filled the memory
        torch.cuda.empty_cache()
        raise Unavailable(OUT_OF_MEMORY) from None

"""Where networks run, and how a batch gets there."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import numpy as np
import torch

from arena.core.errors import ArenaError

_LOCK = Lock()
_callers_flags: list[tuple[bool, bool]] = []  # for each open `deterministic`, the first one first


def find_device(name: str) -> torch.device:
    usable = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    usable += ["mps"] * torch.backends.mps.is_available()
    if (wanted := "cuda:0" if name == "cuda" else str(name)) not in usable:
        raise ArenaError(
            f"This machine has no device {name!r}. Choose from: {', '.join(usable)}. "
            "CUDA needs an NVIDIA GPU and a CUDA build of torch, and mps a Mac with Apple silicon."
        )
    return torch.device(wanted)


@contextmanager
def deterministic(device: str) -> Iterator[None]:
    """On a GPU, cuDNN keeps to convolutions that repeat, and does not choose them by timing.

    The flags are the whole process's, so the last thread to leave puts them back.
    """
    if str(device) == "cpu":
        yield
        return
    cudnn = torch.backends.cudnn
    with _LOCK:
        _callers_flags.append((cudnn.deterministic, cudnn.benchmark))
        cudnn.deterministic, cudnn.benchmark = True, False
    try:
        yield
    finally:
        with _LOCK:
            cudnn.deterministic, cudnn.benchmark = _callers_flags.pop()


def to_device(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """On the CPU it is not copied. An Apple GPU has no float64."""
    dtype = np.float32 if device.type == "mps" and array.dtype == np.float64 else None
    return torch.from_numpy(np.require(array, dtype, ["C", "W"])).to(device)

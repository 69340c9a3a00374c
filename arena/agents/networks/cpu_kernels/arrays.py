"""The matrices that the kernels work on."""

from typing import Any

import numpy as np
import torch

from arena.core.code.kernels import kernel

_LINE = 16  # numbers in a line of the processor's cache


class Views:
    """Tensors as matrices in their own memory: a layer's weights by input, and a vector as a row.

    Making one takes as long as a small kernel, so they are kept. A copy or a pickle starts without
    any: they would no longer share the tensors' memory.
    """

    def __init__(self) -> None:
        self._known: dict[int, np.ndarray] = {}

    def __call__(self, tensor: torch.Tensor) -> np.ndarray:
        address = tensor.data_ptr()  # no other tensor can get it while its view is kept
        if address not in self._known:
            self._known[address] = np.atleast_2d(tensor.detach().numpy().T)
        return self._known[address]

    def __reduce__(self) -> Any:
        return Views, ()


@kernel
def aligned(rows: int, columns: int) -> np.ndarray:
    """Not yet filled. A vector that straddles two lines of the cache would cost twice."""
    room = np.empty(rows * columns + _LINE, np.float32)
    skip = _LINE - np.int64(room.ctypes.data) // room.itemsize % _LINE
    return room[skip : skip + rows * columns].reshape(rows, columns)

"""The arrays of a step, in memory that the workers share."""

import math

import numpy as np
from multiprocess.sharedctypes import RawArray

from arena.core.spec import GameSpec

SHOWN = ("obs", "legal", "player", "game", "rewards", "terminated", "truncated")
"""The fields of a `Step` that have a row for each table."""


class SharedArrays:
    """The memory has no name, so it is freed with its last process, however that ends."""

    def __init__(self, spec: GameSpec, tables: int) -> None:
        self._forms: dict[str, tuple[tuple[int, ...], str]] = {
            "obs": ((tables, *spec.obs_shape), spec.obs_dtype),
            "legal": ((tables, spec.legal_width), spec.legal_dtype),
            "rewards": ((tables, spec.seats), "float32"),
            **dict.fromkeys(("player", "game", "following"), ((tables,), "int64")),
            "actions": ((tables, *spec.action_shape), spec.action_dtype),
            **dict.fromkeys(("terminated", "truncated"), ((tables,), "bool")),
        }
        self._memory = {
            name: RawArray("B", math.prod(shape) * np.dtype(dtype).itemsize)
            for name, (shape, dtype) in self._forms.items()
        }

    def rows(self, tables: slice) -> dict[str, np.ndarray]:
        return {
            name: np.frombuffer(self._memory[name], dtype).reshape(shape)[tables]
            for name, (shape, dtype) in self._forms.items()
        }

"""Buffers of a fixed size: the latest rows, or a sample of all rows ever seen."""

import math
from typing import Any

import numpy as np

from arena.core.errors import ArenaError


class Buffer:
    """Named columns, which take their shapes from the first rows added. It keeps the latest."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._columns: dict[str, np.ndarray] = {}
        self._seen = 0

    def __len__(self) -> int:
        return min(self._seen, self._capacity)

    def add(self, rng: np.random.Generator, **columns: np.ndarray) -> None:
        count = len(next(iter(columns.values())))
        slots = self._slots(np.arange(self._seen, self._seen + count), rng)
        kept = np.flatnonzero(slots < self._capacity)
        slots = slots.take(kept)
        for name, values in columns.items():
            column = self._column(name, values)
            if values.shape[1:] != column.shape[1:]:  # as whole rows, they would be cut or padded
                raise ValueError(f"Rows of the shape {values.shape[1:]} do not fit {name}.")
            _whole_rows(column).put(slots, _whole_rows(values.take(kept, axis=0), column.dtype))
        self._seen += count

    def sample(self, count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Uniformly, with replacement."""
        return self.take(rng.integers(len(self), size=count))

    def sample_latest(
        self, count: int, share: float, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """From the latest `share` of all rows that were ever added, as far as they are kept."""
        ages = rng.integers(min(len(self), math.ceil(share * self._seen)), size=count)
        return self.take((self._seen - 1 - ages) % self._capacity)

    def take(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return {name: column.take(rows, axis=0) for name, column in self._columns.items()}

    def state(self) -> dict[str, Any]:
        columns = {name: column[: len(self)] for name, column in self._columns.items()}
        return {"seen": self._seen, "columns": columns}

    def restore(self, state: dict[str, Any]) -> None:
        self._seen = state["seen"]
        for name, values in state["columns"].items():
            self._column(name, values)[: len(self)] = values

    def _slots(self, serials: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Where each new row goes. A slot past the end drops it."""
        return serials % self._capacity

    def _column(self, name: str, like: np.ndarray) -> np.ndarray:
        if name not in self._columns:
            try:
                self._columns[name] = np.empty((self._capacity, *like.shape[1:]), like.dtype)
            except MemoryError:
                raise ArenaError(
                    f"A buffer of {self._capacity:,} rows does not fit in memory. Make it smaller."
                ) from None
        return self._columns[name]


class ReservoirBuffer(Buffer):
    """Keeps the n-th row with a chance in proportion to `n ** recency`; at 0, Vitter's (1985)."""

    def __init__(self, capacity: int, recency: float) -> None:
        super().__init__(capacity)
        self._recency = recency

    def _slots(self, serials: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        places = np.maximum((serials + 1) / (1 + self._recency), self._capacity)
        drawn = (rng.random(len(serials)) * places).astype(np.int64)
        return np.where(serials < self._capacity, serials, drawn)


def _whole_rows(rows: np.ndarray, dtype: np.dtype | None = None) -> np.ndarray:
    """Each as one item, which NumPy places several times faster than a short row."""
    flat = np.ascontiguousarray(rows, dtype).reshape(len(rows), math.prod(rows.shape[1:]))
    return flat.view(f"V{flat.shape[1] * flat.itemsize}")

"""Large observations for replay: each frame is kept once, however many stacks show it."""

import hashlib
import math
from typing import Any

import numpy as np

from arena.agents.networks.features import is_packed
from arena.core import fields
from arena.core.spec import GameSpec

_LARGE = 1024  # bytes
_CHUNK_BYTES = 2**24


def has_frames(spec: GameSpec) -> bool:
    large = sum(array.bytes for array in spec.arrays) >= _LARGE
    return spec.seats == 1 and spec.has_images and large


class FrameStore:
    """Turns rows of features into frame numbers and back. Frames are reference-counted."""

    def __init__(self, spec: GameSpec) -> None:
        self._dtype = np.dtype("uint8" if is_packed(spec) else spec.obs_dtype)
        self._width = math.prod(spec.obs_shape) * self._dtype.itemsize
        self._pieces: list[tuple[_FramePool, slice]] = []
        self._pools = []
        for array, columns in fields.placed(spec.arrays):
            stacked = len(array.shape) > 2 + fields.colours_last(array.shape)
            size = array.bytes // (array.shape[0] if stacked else 1)
            self._pools.append(pool := _FramePool(size))
            starts = range(columns.start, columns.stop, size)
            self._pieces += [(pool, slice(start, start + size)) for start in starts]

        self._padding = np.delete(np.arange(self._width), np.r_[*(at for _, at in self._pieces)])

    def __len__(self) -> int:
        return sum(map(len, self._pools))

    def store(self, rows: np.ndarray) -> np.ndarray:
        """The frame numbers, [rows, frames]. Each gains a reference."""
        listed = [
            [pool.store(row[columns]) for pool, columns in self._pieces]
            for row in np.ascontiguousarray(rows).view(np.uint8)
        ]
        return np.array(listed, np.int32).reshape(len(rows), len(self._pieces))

    def count_references(self, numbers: np.ndarray, change: int) -> None:
        for (pool, _), column in zip(self._pieces, numbers.T.tolist(), strict=True):
            for number in column:
                pool.count_references(number, change)

    def rows(self, numbers: np.ndarray) -> np.ndarray:
        rows = np.empty((len(numbers), self._width), np.uint8)
        rows[:, self._padding] = 0
        for row, listed in zip(rows, numbers.tolist(), strict=True):
            for (pool, columns), number in zip(self._pieces, listed, strict=True):
                row[columns] = pool.frame(number)
        return rows.view(self._dtype)

    def state(self) -> list[dict[str, Any]]:
        return [pool.state() for pool in self._pools]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for pool, saved in zip(self._pools, state, strict=True):
            pool.restore(saved)


class _FramePool:
    """In chunks, so that neither growing nor saving makes a second copy."""

    def __init__(self, size: int) -> None:
        self._size, self._length = size, max(1, min(2**16, _CHUNK_BYTES // size))
        self._chunks: list[np.ndarray] = []
        self._numbers: dict[bytes, int] = {}
        self._refs: list[int] = []
        self._free: list[int] = []

    def __len__(self) -> int:
        return len(self._numbers)

    def frame(self, number: int) -> np.ndarray:
        return self._chunks[number // self._length][number % self._length]

    def store(self, frame: np.ndarray) -> int:
        key = _key(frame)
        if key not in self._numbers:
            if not self._free:
                self._free.append(len(self._refs))
                self._refs.append(0)
            number = self._numbers[key] = self._free.pop()
            if number == self._length * len(self._chunks):
                self._chunks.append(np.empty((self._length, self._size), np.uint8))
            self.frame(number)[:] = frame
        self._refs[self._numbers[key]] += 1
        return self._numbers[key]

    def count_references(self, number: int, change: int) -> None:
        self._refs[number] += change
        if not self._refs[number]:
            del self._numbers[_key(self.frame(number))]
            self._free.append(number)

    def state(self) -> dict[str, Any]:
        used = len(self._refs)
        chunks = [chunk[: used - at * self._length] for at, chunk in enumerate(self._chunks)]
        counts = {"holds": np.array(self._refs, np.int64), "free": np.array(self._free, np.int64)}
        return {"chunks": chunks, **counts}

    def restore(self, state: dict[str, Any]) -> None:
        self._refs, self._free = state["holds"].tolist(), state["free"].tolist()
        self._chunks = [
            np.pad(chunk, ((0, spare), (0, 0))) if (spare := self._length - len(chunk)) else chunk
            for chunk in state["chunks"]
        ]
        self._numbers = {_key(self.frame(at)): at for at, refs in enumerate(self._refs) if refs}


def _key(frame: np.ndarray) -> bytes:
    return hashlib.sha1(frame.data, usedforsecurity=False).digest()

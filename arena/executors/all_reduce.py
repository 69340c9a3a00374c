"""The sum of vectors from several processes of one machine, through memory that they share."""

import time
from collections.abc import Sequence

import multiprocess
import numpy as np
from multiprocess.sharedctypes import RawArray

from arena.core.system.executor import check_in_step

_SLOT_BYTES = 1 << 20  # a longer vector goes in pieces
_SPIN = 50e-6  # seconds before it sleeps. On a busy machine, a longer spin keeps another job out.


class SharedSum:
    """Each job adds up one slice of all the vectors, in their order, so no bit depends on jobs.

    The memory has no name, so it is freed with its last process, however that ends.
    """

    def __init__(self, shards: Sequence[range]) -> None:
        """Those of each job."""
        self._shards = shards
        self._slots = RawArray("B", (shards[-1].stop + 1) * _SLOT_BYTES)  # the last is for the sum
        self._lengths, self._arrivals = (RawArray("q", len(shards)) for _ in range(2))
        self._signals = [multiprocess.get_context("spawn").Semaphore(0) for _ in shards]

    def add(self, job: int, vectors: Sequence[np.ndarray]) -> np.ndarray:
        total, jobs = np.empty_like(vectors[0]), len(self._signals)
        slots = np.frombuffer(self._slots, total.dtype).reshape(-1, _SLOT_BYTES // total.itemsize)
        for start in range(0, len(total), slots.shape[1]):
            piece = total[start : start + slots.shape[1]]
            for shard, vector in zip(self._shards[job], vectors, strict=True):
                slots[shard, : len(piece)] = vector[start : start + len(piece)]
            self._agree(job, len(total))
            own = slots[:, len(piece) * job // jobs : len(piece) * (job + 1) // jobs]
            np.add(own[0], own[1], out=own[-1])
            for row in own[2:-1]:
                own[-1] += row
            self._wait(job)
            piece[:] = slots[-1, : len(piece)]
        return total

    def finish(self, job: int) -> None:
        """Once its work has no more to add."""
        self._agree(job, -1)

    def arrivals(self, job: int) -> int:
        """How often it has waited for the others. One that they wait for has the fewest."""
        return self._arrivals[job]

    def _agree(self, job: int, length: int) -> None:
        self._lengths[job] = length
        self._wait(job)
        check_in_step(self._lengths[:])

    def _wait(self, job: int) -> None:
        """A barrier. A signal from the next one can come early, but only once all are at this."""
        self._arrivals[job] += 1
        own, until = self._signals[job], time.perf_counter() + _SPIN
        for other in self._signals:
            other.release()
        for _ in self._signals:
            while not own.acquire(time.perf_counter() > until):
                pass

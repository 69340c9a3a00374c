"""What traversals add to a table of regrets. It waits here until all shards have read the table.

So no shard sees another's work half done, and each block gets its updates in one order, whatever
the number of threads.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from arena.agents.buffers.regrets import (
    AVERAGE,
    REGRETS,
    UNKNOWN,
    RegretTable,
    add_average,
    add_key,
    add_regret,
)
from arena.core.code.kernels import NO_ALLOCATION, kernel, record
from arena.core.code.vectors import prefetch
from arena.games.engines.compiled.compiler import borrowed, compile_loop

UPDATE = record(
    key=np.int64,
    block=np.int64,
    first=np.int64,  # of its rows, in `buckets`
    rows=np.int64,
    numbers=np.int64,  # the first of its own
    average=np.float64,  # the weight of each row in the average; or 0, where it adds regrets
)
USED = record(updates=np.int64, rows=np.int64, numbers=np.int64, unknown=np.int64)
_AHEAD, _PREFETCHED = 8, 256  # updates, and rows of each


class RegretUpdates(NamedTuple):
    """Unused room takes no memory."""

    updates: np.ndarray
    buckets: np.ndarray
    numbers: np.ndarray
    """For regrets, each row's gain by action. For the average, whether each action is legal."""
    used: np.ndarray
    """Two records: at present, and before the latest turn."""

    @classmethod
    def of(cls, rows: int, actions: int, precision: type) -> "RegretUpdates":
        numbers: np.ndarray = np.zeros(rows * actions, precision)
        return cls(np.zeros(rows, UPDATE), np.zeros(rows, np.uint8), numbers, np.zeros(2, USED))

    def doubled(self) -> "RegretUpdates":
        """Without the latest turn, for which it had no room."""
        self.used[0] = self.used[1]
        arrays = [np.zeros(2 * len(each), each.dtype) for each in self[:3]]
        for new, old, used in zip(arrays, self, self.used[0].item(), strict=False):
            new[:used] = old[:used]
        return RegretUpdates(*arrays, self.used)  # type: ignore[call-arg]


@kernel(forceinline=True, **NO_ALLOCATION)
def append(
    log: RegretUpdates, key: int, block: int, rows: int, numbers: int, average: float
) -> int:
    """Gives the update's place, where its rows and numbers are still to be filled in; or -1."""
    used = log.used[0]
    if used.rows + rows > len(log.buckets):
        return -1
    update = log.updates[used.updates]
    update.key, update.block, update.average = key, block, average
    update.first, update.rows, update.numbers = used.rows, rows, used.numbers
    used.updates, used.rows, used.numbers = (
        used.updates + 1,
        used.rows + rows,
        used.numbers + numbers,
    )
    used.unknown += block == UNKNOWN
    return used.updates - 1


@kernel
def add_keys(table: RegretTable, log: RegretUpdates) -> bool:
    """Gives each update a block. False if the table has no room for all."""
    used = log.used[0]
    for update in log.updates[: used.updates * (used.unknown > 0)]:
        if update.block == UNKNOWN:
            update.block = add_key(table, update.key)
            if update.block == UNKNOWN:
                return False
    return True


def compile_updating(actions: int) -> Callable[..., None]:
    """`apply(sums, log, weight, floor, part, parts)` updates one of so many parts of the blocks.

    Regrets are added with that weight, and stay above the floor.
    """

    def apply(
        table: np.ndarray, log: RegretUpdates, weight: float, floor: float, part: int, parts: int
    ) -> None:
        table, log = borrowed(table), borrowed(log)
        count, number = log.used[0].updates, table.dtype.type
        for at in range(count):
            later = log.updates[min(at + _AHEAD, count - 1)]
            if later.block % parts == part:  # the table is far larger than the cache
                for bucket in log.buckets[later.first : later.first + min(later.rows, _PREFETCHED)]:
                    prefetch(table[later.block, bucket], REGRETS, 0)
                    prefetch(table[later.block, bucket], AVERAGE, actions - 1)
            update = log.updates[at]
            if update.block % parts == part:
                sums, numbers = table[update.block], log.numbers[update.numbers :]
                buckets = log.buckets[update.first : update.first + update.rows]
                if update.average:
                    for bucket in buckets:
                        add_average(sums, bucket, actions, numbers, number(update.average))
                    continue
                for row, bucket in enumerate(buckets):
                    for action in range(actions):
                        gain = number(weight) * numbers[np.uint64(row * actions + action)]
                        add_regret(sums, bucket, action, gain, number(floor))

    return compile_loop(apply, UPDATE)

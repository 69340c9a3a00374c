"""Regrets and average strategies for the decisions that have been met so far, found by key."""

from typing import Any, NamedTuple

import numpy as np

from arena.core.code.kernels import NO_ALLOCATION, kernel
from arena.core.errors import ArenaError
from arena.core.streams import GOLDEN

REGRETS, AVERAGE = range(2)
UNKNOWN = -1
"""The block of any key that the table lacks. It stays zero."""
TINY = np.float32(1e-12)
_FIRST_KEYS, _KEY_BYTES = 2**16, 24


class RegretTable(NamedTuple):
    keys: np.ndarray
    """By block, in the order in which they were met."""
    sums: np.ndarray
    """[blocks, buckets, 2, actions], so that a decision's regrets and average lie together."""
    slots: np.ndarray
    """A hash table of the blocks: each one's number plus 1, or else 0."""
    used: np.ndarray
    """One number: of the blocks that have a key."""

    @classmethod
    def of(
        cls, keys: np.ndarray, sums: np.ndarray, most_bytes: float, grows: bool
    ) -> "RegretTable":
        """With these blocks, and room for as many more. Unused room takes no memory."""
        most = int(most_bytes // (sums.itemsize * np.prod(sums.shape[1:]) + _KEY_BYTES))
        if most < len(keys) + grows:
            raise ArenaError(
                f"The table of regrets has reached its limit of {most_bytes / 1e9:g} GB. Train "
                "again with a higher agent.gigabytes, or with a learner that has a network."
            )
        room = min(most, max(_FIRST_KEYS, 2 * len(keys)))
        table = cls(
            np.zeros(room, np.int64),
            np.zeros((room + 1, *sums.shape[1:]), sums.dtype),
            np.zeros(1 << (2 * room).bit_length(), np.int32),
            np.zeros(1, np.int64),
        )
        table.sums[: len(keys)] = sums
        _add_all(table, keys)
        return table

    def state(self) -> dict[str, Any]:
        return {"keys": self.keys[: self.used[0]], "sums": self.sums[: self.used[0]]}


@kernel(forceinline=True, **NO_ALLOCATION)
def _slot_of(table: RegretTable, key: int) -> Any:
    last = len(table.slots) - 1
    slot = np.int64(np.uint64(key) * GOLDEN >> np.uint64(32)) & last
    while table.slots[slot] and table.keys[table.slots[slot] - 1] != key:
        slot = (slot + 1) & last
    return slot


@kernel(forceinline=True, **NO_ALLOCATION)
def block_of(table: RegretTable, key: int) -> int:
    return table.slots[_slot_of(table, key)] - 1


@kernel(forceinline=True, **NO_ALLOCATION)
def add_key(table: RegretTable, key: int) -> int:
    """Gives its block, which is `UNKNOWN` only if the table is full."""
    slot, used = _slot_of(table, key), table.used[0]
    if not table.slots[slot] and used < len(table.keys):
        table.keys[used], table.slots[slot], table.used[0] = key, used + 1, used + 1
    return table.slots[slot] - 1


@kernel(forceinline=True, **NO_ALLOCATION)
def matching_weight(sums: np.ndarray, bucket: int, action: int, allowed: bool) -> Any:
    """Regret matching plays in proportion to it. Moves without regret are alike."""
    regret = sums[bucket, REGRETS, action]
    return (regret if regret > TINY else TINY) * np.float32(allowed)


@kernel(forceinline=True, **NO_ALLOCATION)
def add_average(sums: np.ndarray, bucket: int, actions: int, legal: Any, weight: float) -> None:
    """The present strategy counts with this weight."""
    total = np.float32(0)
    for action in range(actions):
        total += matching_weight(sums, bucket, action, legal[action])
    share = np.float32(1) / total
    for action in range(actions):
        chance = matching_weight(sums, bucket, action, legal[action]) * share
        sums[bucket, AVERAGE, action] += weight * chance


@kernel(forceinline=True, **NO_ALLOCATION)
def add_regret(sums: np.ndarray, bucket: int, action: int, gain: float, floor: float) -> None:
    regret = sums[bucket, REGRETS, action] + gain
    sums[bucket, REGRETS, action] = regret if regret > floor else floor


@kernel
def _add_all(table: RegretTable, keys: np.ndarray) -> None:
    for key in keys:
        add_key(table, key)


@kernel
def strategies(sums: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """[blocks, actions, buckets]: the averages, as weights whose largest is 1.

    A bucket without an average plays by its regrets; and one without those, as the nearest that
    has either. A block with nothing has zeros.
    """
    _, buckets, _, actions = sums.shape
    weights = np.zeros((len(blocks), actions, buckets), np.float32)
    known = np.zeros(buckets, np.int64)
    for at, block in enumerate(blocks):
        count = 0
        for bucket in range(buckets):
            for part in (AVERAGE, REGRETS):
                largest = sums[block, bucket, part, 0]
                for action in range(1, actions):
                    largest = max(largest, sums[block, bucket, part, action])
                if largest > 0:
                    for action in range(actions):
                        share = sums[block, bucket, part, action] / largest
                        weights[at, action, bucket] = max(0, share)
                    known[count] = bucket
                    count += 1
                    break
        nearest = 0
        for bucket in range(buckets if count else 0):
            if nearest + 1 < count and known[nearest + 1] - bucket < bucket - known[nearest]:
                nearest += 1
            if known[nearest] != bucket:
                for action in range(actions):
                    weights[at, action, bucket] = weights[at, action, known[nearest]]
    return weights

"""The information states that a walk has found, in a hash table that all its threads fill."""

from typing import NamedTuple

import numpy as np

from arena.core.code.atomics import atomic_add, compare_and_swap
from arena.core.streams import GOLDEN, mix_bits

FULL = -1
_SPARE_SLOTS = 2**12  # since each thread may still take one when the table is full


class StateTable(NamedTuple):
    """States are known by 63 bits of a hash. Of 30 million, two are confused once in 20,000."""

    slots: np.ndarray
    """Pairs of a key and its state's number plus 1. Both are 0 until they are written."""
    found: np.ndarray
    parent: np.ndarray
    tables: np.ndarray
    """[states, bytes]: one table at which each occurs. It is smaller than most observations."""

    @classmethod
    def of(cls, states: int, table_bytes: int) -> "StateTable":
        """With room for so many. Unused rows take no memory."""
        slots = 2 ** (states * 4 // 3 + _SPARE_SLOTS).bit_length()
        return cls(
            np.zeros(2 * slots, np.int64),
            np.zeros(1, np.int64),
            np.zeros(states, np.int64),
            np.zeros((states, table_bytes), np.uint8),
        )


def word_hash(words: np.ndarray, count: int) -> np.uint64:
    """The words are mixed apart and summed, so that none waits for the one before it."""
    code = np.uint64(0)
    for at in range(count):
        code += mix_bits(words[at] + np.uint64(at + 1) * GOLDEN)
    return code


def find_or_add(states: StateTable, key: np.uint64, parent: int, table: np.ndarray) -> int:
    """A state's number, which is higher than those of the states that lead to it; or `FULL`."""
    slots, signed = states.slots, np.int64(key) | 1
    last = len(slots) - 2
    at = signed & last
    while slots[at] != signed:
        held = slots[at] or compare_and_swap(slots, at, 0, signed)
        if not held:
            number = atomic_add(states.found, 0, 1)
            if number < len(states.parent):
                states.parent[number] = parent
                for byte in range(states.tables.shape[1]):
                    states.tables[number, byte] = table[byte]
            atomic_add(slots, at + 1, number + 1)
        elif held != signed:
            at = (at + 2) & last
    number = slots[at + 1]
    while not number:  # another thread is about to write it
        number = atomic_add(slots, at + 1, 0)
    return number - 1 if number <= len(states.parent) else FULL

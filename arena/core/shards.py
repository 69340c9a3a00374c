"""What the shards of a run work out together.

Each shard has its own tables and its own copy of the learner. All copies must call these functions
at the same points, and each call waits for the others. Outside such a run there is one shard.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple

import numpy as np


class Shard(NamedTuple):
    number: int = 0
    shards: int = 1
    """Of its run."""
    all_reduce: Callable[[np.ndarray], np.ndarray] = lambda values: values
    """From its own vector to the sum of all shards', added in their order. None may change it."""


CURRENT = ContextVar("shard", default=Shard())  # noqa: B039 (a tuple cannot change)


def shard_count() -> int:
    return CURRENT.get().shards


def own_part(count: int) -> range:
    """This shard's part of the numbers up to `count`."""
    number, shards, _ = CURRENT.get()
    return range(count * number // shards, count * (number + 1) // shards)


def own_share(count: int) -> int:
    """Of a batch or a memory that the shards split."""
    return max(1, len(own_part(count)))


def all_reduce(values: np.ndarray) -> np.ndarray:
    """The sum over all shards."""
    return CURRENT.get().all_reduce(values.ravel()).reshape(values.shape)


def all_gather(values: np.ndarray | int) -> np.ndarray:
    """[shards, ...]: each shard's numbers, as floats."""
    rows = np.zeros((shard_count(), *np.shape(values)))
    rows[CURRENT.get().number] = values
    return all_reduce(rows)


def fewest(count: int) -> int:
    """Over all shards, so that they can agree on how many updates to make."""
    return count if shard_count() == 1 else int(all_gather(count).min())


def total(count: int) -> int:
    return count if shard_count() == 1 else int(all_gather(count).sum())

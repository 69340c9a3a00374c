"""Several shards in one thread. Each runs until it needs a sum, and then the next has its turn."""

from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import Any

import numpy as np
import torch
from greenlet import getcurrent, greenlet

from arena.core.shards import CURRENT, Shard
from arena.core.streams import hashed
from arena.core.system.executor import Exchanging, check_in_step
from arena.core.system.generators import seed_globals


def lockstep(
    calls: Sequence[Callable[[], Any]], numbers: range, shards: int, seed: int | None
) -> Exchanging:
    """Makes each call as the shard of that number, and gives their results.

    With a `seed`, each turn starts the global generators anew, so that what a user's code draws
    does not depend on the other shards in its process.
    """
    runs = list(map(greenlet, calls))
    for run, number in zip(runs, numbers, strict=True):
        run.gr_context = copy_context()
        run.gr_context.run(CURRENT.set, Shard(number, shards, _all_reduce))
    total: tuple[np.ndarray, ...] = ()
    try:
        with torch.enable_grad():  # the shards share this mode, and leave their blocks out of order
            for turn in range(2**63):
                given = []
                for run, number in zip(runs, numbers, strict=True):
                    if seed is not None:
                        seed_globals(int(hashed(seed, number, turn)[0]))
                    given.append(run.switch(*total))
                check_in_step(
                    len(each) if run else -1 for run, each in zip(runs, given, strict=True)
                )
                if runs[0].dead:
                    return given
                total = ((yield given),)
    finally:
        for run in filter(None, runs):
            run.throw()


def _all_reduce(values: np.ndarray) -> np.ndarray:
    return getcurrent().parent.switch(values)

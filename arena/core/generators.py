"""The global random generators of Python, NumPy and torch, from which other people's code draws.

A process has one of each, so its threads take turns with them.
"""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock
from typing import Any

import numpy as np

_OUTERMOST = Lock()
_lock = ContextVar("lock", default=_OUTERMOST)


@contextmanager
def holding_globals() -> Iterator[None]:
    """No other thread holds them meanwhile. It nests, also into a thread of `together`."""
    with _lock.get():
        outer = _lock.set(Lock())
        try:
            yield
        finally:
            _lock.reset(outer)


def seed_globals(seed: int) -> None:
    """While they are held."""
    random.seed(int(seed))
    np.random.seed(int(seed) % 2**32)  # noqa: NPY002
    for generator in _of_torch():
        generator.manual_seed(int(seed))


@contextmanager
def restoring_globals() -> Iterator[None]:
    """Put them back afterwards. They are not held in between."""
    with holding_globals():
        states: list[tuple[Any, Any]] = [(random.setstate, random.getstate())]
        states += [(np.random.set_state, np.random.get_state(legacy=False))]  # noqa: NPY002
        states += [(generator.set_state, generator.get_state()) for generator in _of_torch()]
    try:
        yield
    finally:
        with holding_globals():
            for restore, state in states:
                restore(state)


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Hold them, start them from `seed`, and put them back afterwards."""
    with holding_globals(), restoring_globals():
        seed_globals(seed)
        yield


def _of_torch() -> list[Any]:
    """The CPU's, and each GPU's once CUDA has started. Another thread may be importing torch."""
    torch: Any = sys.modules.get("torch")
    cuda = getattr(getattr(torch, "cuda", None), "default_generators", ())
    return [torch.default_generator, *cuda] if hasattr(torch, "default_generator") else []

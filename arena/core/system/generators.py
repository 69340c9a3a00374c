"""The global random generators of Python, NumPy and torch, from which other people's code draws.

A process has one of each, so its threads take turns with them.
"""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from traceback import walk_stack
from typing import Any

import numpy as np

_PATIENCE = 0.1  # seconds


class _OwnedLock:
    def __init__(self) -> None:
        self.lock, self.holder = threading.Lock(), 0

    def take(self) -> bool:
        """False if the holder is waiting for a thread of the user's, which may well be this one."""
        while not self.lock.acquire(timeout=_PATIENCE):
            if _waits_in_users_code(self.holder):
                return False
        self.holder = threading.get_ident()
        return True


def _waits_in_users_code(thread: int) -> bool:
    frame = sys._current_frames().get(thread)
    modules = [each.f_globals.get("__name__", "") for each, _ in walk_stack(frame)] if frame else []
    packages = [str(module).partition(".")[0] for module in modules]
    caller = next((name for name in packages if name not in sys.stdlib_module_names), "arena")
    return packages[:1] == ["threading"] and caller != "arena"


_OUTERMOST = _OwnedLock()
_current_lock = ContextVar("turn", default=_OUTERMOST)


@contextmanager
def holding_globals() -> Iterator[None]:
    """No other thread holds them meanwhile. It nests."""
    owned = _current_lock.get()
    taken, outer = owned.take(), _current_lock.set(_OwnedLock())
    try:
        yield
    finally:
        _current_lock.reset(outer)
        if taken:
            owned.lock.release()


def seed_globals(seed: int) -> None:
    """Seed them. The caller must be `holding_globals`."""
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

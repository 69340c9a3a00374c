"""Using the cores. On a busy machine, torch runs a small network far slower on two than one."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from threading import RLock
from typing import Any

_LOCK = RLock()
_count = ContextVar("count", default=0)  # within `torch_threads`
_before_all: list[int] = []  # the count before the first of them, once for each that is open


def cores() -> int:
    """That this process may use, by its affinity and its container's limit."""
    from loky import cpu_count  # which is slow to import

    return cpu_count()


class Threads:
    """For compiled loops, which let go of the interpreter."""

    def __init__(self, count: int) -> None:
        self.count, self._pool = count, ThreadPoolExecutor(count) if count > 1 else None

    def map(self, work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        return list(self._pool.map(work, items) if self._pool else map(work, items))

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()


ONE_THREAD = Threads(1)


def share_cores() -> None:
    """Before torch is imported: its idle threads then sleep, where they would spin."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def usual_threads() -> int:
    """Torch's threads for this thread, whatever other threads have set for themselves.

    Torch keeps a count for each thread, but starts a new thread from the last one that was set.
    """
    with _LOCK:
        own = sys.modules["torch"].get_num_threads()
        return own if _count.get() or not _before_all else _before_all[0]


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Set torch's threads for a block; 0 keeps the count. It never imports torch."""
    torch: Any = sys.modules.get("torch")
    if not hasattr(torch, "set_num_threads"):
        yield
        return
    with _LOCK:
        before = usual_threads()
        _before_all.append(_before_all[0] if _before_all else before)
        outer = _count.set(count or before)
        _set_threads(count or before)
    try:
        yield
    finally:
        with _LOCK:
            _count.reset(outer)
            _before_all.pop()
            if count:
                torch.set_num_threads(before)


def _set_threads(count: int) -> None:
    torch = sys.modules["torch"]
    if torch.get_num_threads() != count:
        torch.set_num_threads(count)

"""Using the cores. On a busy machine, torch runs a small network far slower on two than one."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

Here = TypeVar("Here")
Beside = TypeVar("Beside")


def share_cores() -> None:
    """Before torch is imported: its idle threads then sleep, where they would spin."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """0 leaves them as they are. Where nothing has imported torch, there is no network to run."""
    torch = sys.modules.get("torch")
    if not (torch and count):
        yield
        return
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def together(here: Callable[[], Here], beside: Callable[[], Beside]) -> tuple[Here, Beside]:
    """Two jobs at once, neither of which may change what the other reads. No thread outlives it."""
    with ThreadPoolExecutor(1) as thread:
        other = thread.submit(copy_context().run, beside)  # which holds NumPy's error state
        return here(), other.result()

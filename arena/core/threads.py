"""Torch's CPU threads. On a busy machine, a small network is many times slower on two than one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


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

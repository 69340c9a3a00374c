"""Torch's CPU threads. On a busy machine, a small network is many times slower on two than one."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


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

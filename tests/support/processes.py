"""Finding out whether processes have ended."""

import time

import psutil


def alive(process):
    """`process` is a `psutil.Process` or an id. A zombie has ended."""
    try:
        found = psutil.Process(process) if isinstance(process, int) else process
        return found.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def survivors(family):
    """Those that are still alive after up to 20 seconds."""
    deadline = time.monotonic() + 20
    while any(map(alive, family)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return list(filter(alive, family))

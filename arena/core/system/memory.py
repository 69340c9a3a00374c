"""How much memory a job may take."""

from contextlib import suppress
from pathlib import Path

import psutil

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_memory() -> int:
    """The machine's; or what a container's limit leaves beside this process, if that is less."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # there is no limit, or it reads "max"
        return min(free, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return free

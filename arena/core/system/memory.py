"""The process's memory."""

import numpy as np

_LARGEST_REUSED = 31 << 20  # bytes, just under glibc's limit


def keep_freed_memory() -> None:
    """Spare a loop the page faults of getting the same arrays from the system at every turn.

    Once it has freed a block this large, glibc serves smaller ones from its heap, and keeps up to
    twice as much there: see M_MMAP_THRESHOLD in mallopt(3). The block itself is never touched.
    """
    np.empty(_LARGEST_REUSED, np.uint8)

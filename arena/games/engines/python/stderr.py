"""Capturing what a C++ library writes to standard error, which bypasses `sys.stderr`."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_TURNS = threading.RLock()  # or one thread would put back another's file, for good


@contextmanager
def captured_stderr() -> Iterator[bytearray]:
    """The bytes are filled in when the block ends, and dropped if it raises."""
    said = bytearray()
    with _TURNS, tempfile.TemporaryFile() as file:
        kept = os.dup(2)
        os.dup2(file.fileno(), 2)
        try:
            yield said
        finally:
            os.dup2(kept, 2)
            os.close(kept)
        file.seek(0)
        said += file.read()

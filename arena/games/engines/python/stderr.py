"""Capturing what a C++ library writes to standard error, which bypasses `sys.stderr`."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

_TURNS = threading.RLock()  # or one thread would put back another's file, for good


@contextmanager
def stderr_to_file(file: IO[bytes]) -> Iterator[None]:
    with _TURNS:
        kept = os.dup(2)
        os.dup2(file.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)


@contextmanager
def stderr_deferred() -> Iterator[None]:
    """The output is written afterwards; or dropped after an exception, which says the same."""
    with tempfile.TemporaryFile() as said:
        with stderr_to_file(said):
            yield
        said.seek(0)
        os.write(2, said.read())

"""What a compiled library writes to the process's standard error, past `sys.stderr`."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

_TURNS = threading.RLock()  # or one thread would put back another's file, for good


@contextmanager
def errors_into(file: IO[bytes]) -> Iterator[None]:
    with _TURNS:
        kept = os.dup(2)
        os.dup2(file.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)


@contextmanager
def errors_held() -> Iterator[None]:
    """They are written afterwards, or dropped if an exception says the same."""
    with tempfile.TemporaryFile() as said:
        with errors_into(said):
            yield
        said.seek(0)
        os.write(2, said.read())

"""What a compiled library writes to the process's standard error, past `sys.stderr`."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO


@contextmanager
def errors_into(file: IO[bytes]) -> Iterator[None]:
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

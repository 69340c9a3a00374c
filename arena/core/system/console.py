"""Standard output and error, whose failure must never cost the work that they report on."""

import errno
import io
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any

_READER_LEFT = (errno.EPIPE, errno.EIO, errno.ECONNRESET, errno.EINVAL)  # the last on Windows


class SafeStream:
    """A text stream that drops what a closed pipe, a closed terminal or a full disk refuses."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.error: OSError | None = None
        """Why text was lost that somebody may still want to read."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._try("write", text)
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self._try("writelines", lines)

    def flush(self) -> None:
        self._try("flush")

    def finish(self) -> None:
        """Before the process ends, when Python would fail on what is still unwritten."""
        if not self._try("flush"):
            self._discard()

    def _try(self, method: str, *arguments: Any) -> bool:
        try:
            if self._stream is not None:
                getattr(self._stream, method)(*arguments)
        except OSError as error:
            if error.errno in _READER_LEFT:
                self._discard()
            else:
                self.error = error
            return False
        return True

    def _discard(self) -> None:
        with suppress(OSError, ValueError, AttributeError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._stream.fileno())


def say(text: str) -> None:
    """A line of progress, on standard error."""
    print(text, file=SafeStream(sys.stderr), flush=True)


@contextmanager
def safe_output() -> Iterator[None]:
    """Also for what games and learners print. All threads share the streams, so one swaps them."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for stream, redirect in (sys.stdout, redirect_stdout), (sys.stderr, redirect_stderr):
                if isinstance(stream, io.TextIOWrapper):
                    stack.enter_context(redirect(SafeStream(stream)))
        yield


def open_closed_streams() -> None:
    """As after `2>&-`. The next file to be opened would take that number, and get the output."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, nowhere := open(os.devnull, mode))  # noqa: PTH123, SIM115
            os.set_inheritable(nowhere.fileno(), True)

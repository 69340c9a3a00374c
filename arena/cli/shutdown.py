"""How a command ends when a signal comes, or its output has nowhere to go."""

import atexit
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from arena.cli.options import INTERRUPTED, USER_ERROR
from arena.core.system.console import SafeStream, safe_output, say
from arena.core.system.signals import stop_requests, stop_signals


@contextmanager
def guarded() -> Iterator[Callable[[str | None], None]]:
    """Gives the function to call with the command's name, once that is known."""
    streams: list[SafeStream] = []
    harmless: set[int] = set()

    def begin(command: str | None) -> None:
        if command == "play":  # Ctrl-C is how a player leaves, and play ends with its terminal
            harmless.add(signal.SIGINT)
        else:
            stack.enter_context(safe_output())
            streams.extend(each for each in (sys.stdout, sys.stderr) if type(each) is SafeStream)

    try:
        with stop_requests() as requests, ExitStack() as stack:
            try:
                yield begin
            except BaseException as error:
                complete = _flushed(streams, sys.stdout)
                atexit.unregister(_exit_on_late_signals)
                atexit.register(_exit_on_late_signals)
                if requests.received - harmless:
                    raise KeyboardInterrupt from None
                if not complete and isinstance(error, SystemExit) and not error.code:
                    sys.exit(USER_ERROR)
                raise
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _flushed(streams: list[SafeStream], results: object) -> bool:
    """False if the results were lost. A reader that has left wanted no more of them."""
    complete = True
    for stream in streams:
        stream.finish()
        if stream is results and stream.error:
            say(f"Error: Cannot print the result: {stream.error.strerror}.")
            complete = False
    return complete


def _exit_on_late_signals() -> None:
    """Python's own cleaning up would drop an interrupt, and end with the status 0."""
    for number in stop_signals():
        signal.signal(number, lambda *_: os._exit(INTERRUPTED))

"""Requests to stop: Ctrl-C, a scheduler's SIGTERM, and the SIGHUP of a terminal that is closed."""

import _thread
import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_PATIENCE = 2.0  # seconds
_RETRY = 0.05  # seconds


class StopRequests:
    """A signal handler. The first request raises `KeyboardInterrupt`, unless it is `deferred`.

    A later one always does. Those within two seconds of the first are the same request: a
    terminal and a parent process may each pass it on.
    """

    def __init__(self, deferred: bool) -> None:
        self.received: set[int] = set()
        self.first = math.inf
        self.deferred = deferred

    def __bool__(self) -> bool:
        return bool(self.received)

    def __call__(self, number: int, _: object) -> None:
        is_first, now = self.first == math.inf, time.monotonic()
        self.received.add(number)
        self.first = min(self.first, now)
        if now - self.first > _PATIENCE:
            raise KeyboardInterrupt("The last checkpoint stands." if self.deferred else "")
        if is_first and not self.deferred:
            raise KeyboardInterrupt


def stop_signals() -> list[int]:
    """The stop signals of this system. Under `nohup`, a closed terminal stays ignored."""
    optional = (getattr(signal, name, None) for name in ("SIGHUP", "SIGBREAK"))
    heeded = [each for each in optional if each and signal.getsignal(each) != signal.SIG_IGN]
    return [signal.SIGINT, signal.SIGTERM, *heeded]


@contextmanager
def stop_requests(deferred: bool = False) -> Iterator[StopRequests]:
    """Only the main thread gets signals. Nested uses know of each other's requests."""
    requests = StopRequests(deferred)
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            outer = signal.getsignal(signal.SIGINT)
            for number in stop_signals():
                before = signal.signal(number, requests)
                stack.callback(signal.signal, number, signal.SIG_DFL if before is None else before)
            if isinstance(outer, StopRequests):
                _pass_on(outer, requests)
                stack.callback(_pass_on, requests, outer)
            if not deferred:
                stack.enter_context(_raising_again(requests))
        yield requests


def check_stop() -> None:
    """Raise a pending interrupt again between two tasks, in case a user's code has caught it."""
    requests = signal.getsignal(signal.SIGINT)
    if isinstance(requests, StopRequests) and requests and not requests.deferred:
        raise KeyboardInterrupt


def _pass_on(source: StopRequests, target: StopRequests) -> None:
    target.received |= source.received
    target.first = min(source.first, target.first)


@contextmanager
def _raising_again(requests: StopRequests) -> Iterator[None]:
    """Python drops an interrupt that lands in a finaliser, or in a callback from C."""
    usual, retries = sys.unraisablehook, []

    def dropped(error: Any) -> None:
        if not isinstance(error.exc_value, KeyboardInterrupt):
            return usual(error)
        requests.first = math.inf
        retries.append(threading.Timer(_RETRY, _thread.interrupt_main))
        retries[-1].start()

    sys.unraisablehook = dropped
    try:
        yield
    finally:
        sys.unraisablehook = usual
        for retry in retries:
            retry.cancel()

"""A worker process, as its parent sees it."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from threading import Lock
from types import ModuleType
from typing import Any, TypeVar

import multiprocess
from multiprocess.connection import wait

from arena.core.errors import GameFailed
from arena.core.system.watchdog import kill_tree
from arena.envs.workers.child import GROUPS, TRACEBACKS

GRACE = 2.0
"""The seconds that a worker gets to close its tables."""
AWAITED_AT_ONCE = 31
"""Workers, of two handles each: Windows waits for at most 63."""
_STARTING = Lock()


class Subprocess:
    """A spawned process that runs `main(connection, *arguments)`, and the parent's end of that."""

    def __init__(self, main: Callable[..., None], *arguments: Any, daemon: bool = False) -> None:
        context = multiprocess.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=main, args=(theirs, *arguments), daemon=daemon)
        # Spawning would run the user's script again, which only a guarded one survives.
        with _STARTING:
            script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                self.process.start()
            finally:
                sys.modules["__main__"] = script
        theirs.close()

    def send(self, message: bytes) -> None:
        with suppress(ConnectionError):  # its missing reply will tell
            self.connection.send_bytes(message)

    def reply(self) -> bytes | None:
        """Call it once the process is `ready`. None if it has died."""
        with suppress(EOFError, OSError):
            if self.connection.poll():
                return self.connection.recv_bytes()
        return None

    def fate(self) -> str:
        """How it died, for a message."""
        self.process.join(GRACE)
        status = self.process.exitcode
        if status is None or status >= 0:
            return f"ended with status {status}"
        memory = ", perhaps for lack of memory" if -status == getattr(signal, "SIGKILL", 0) else ""
        return f"was killed by signal {-status} ({signal.strsignal(-status)}){memory}"

    def end(self, patience: float) -> None:
        """Hang up, wait so many seconds, and then kill it and all that it has started."""
        self.connection.close()
        ended = wait([self.process.sentinel], patience)
        if sys.platform != "win32" and GROUPS:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.kill()  # it may not have made its group yet
        elif not ended:
            kill_tree(self.process.pid)
        self.process.join()
        self.process.close()


S = TypeVar("S", bound=Subprocess)


def ready(workers: Iterable[S], timeout: float | None = None) -> set[S]:
    """Wait for those that have replied or died. Empty after the `timeout`."""
    handles = {end: each for each in workers for end in (each.connection, each.process.sentinel)}
    return {handles[end] for end in wait(list(handles), timeout)}


class Worker(Subprocess):
    """It runs `main(connection, traceback_pipe, *arguments)`, and can say where it failed."""

    def __init__(
        self, name: str, main: Callable[..., None], *arguments: Any, daemon: bool = False
    ) -> None:
        self.name = name
        self._traceback_pipe, theirs = multiprocess.Pipe(duplex=False)
        super().__init__(main, theirs, *arguments, daemon=daemon)
        theirs.close()

    def answer(self) -> bytes:
        """Call it once the process is `ready`."""
        if (reply := self.reply()) is None:
            raise GameFailed(f"{self.name} {self.fate()}{self._place(0)}.")
        return reply

    def hung(self, seconds: float, remedy: str) -> GameFailed:
        if sys.platform != "win32" and TRACEBACKS:
            os.kill(self.process.pid, signal.SIGUSR1)
        return GameFailed(f"{self.name} gave no answer for {seconds:g} s{self._place(1)}. {remedy}")

    def end(self, patience: float) -> None:
        super().end(patience)
        self._traceback_pipe.close()

    def _place(self, patience: float) -> str:
        """The innermost line of the traceback that a crash or SIGUSR1 makes it write."""
        text = b""
        while TRACEBACKS and b" in " not in text.rpartition(b"\n")[0]:
            if not self._traceback_pipe.poll(patience):
                break
            if not (more := os.read(self._traceback_pipe.fileno(), 4096)):
                break
            text += more
        frames = [line.strip() for line in text.decode().splitlines() if "File " in line]
        return f", at {frames[0].removeprefix('File ')}" if frames else ""


def end_all(workers: Sequence[Subprocess]) -> None:
    for worker in workers:  # all close their tables at the same time
        worker.connection.close()
    deadline = time.monotonic() + GRACE
    for worker in workers:
        worker.end(deadline - time.monotonic())

"""A worker process, as its parent sees it."""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from threading import Lock
from types import ModuleType
from typing import Any, TypeVar

import multiprocess
from multiprocess.connection import wait

from arena.core.errors import GameFailed
from arena.core.system.watchdog import kill_tree
from arena.envs.workers.child import GROUPS, TRACEBACKS, serve
from arena.envs.workers.memory import SharedArrays

GRACE = 2.0
"""The seconds that a worker gets to close its tables."""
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
    """It holds a run of an environment's tables."""

    def __init__(
        self, number: int, game: bytes, memory: SharedArrays, tables: slice, seed: int
    ) -> None:
        self.tables, self._name = tables, f"Worker {number}"
        self._traceback_pipe, theirs = multiprocess.Pipe(duplex=False)
        super().__init__(serve, theirs, game, memory, tables, seed, daemon=True)
        theirs.close()

    def answer(self) -> Any:
        """The result of its last call, once it is `ready`."""
        if (reply := self.reply()) is None:
            raise GameFailed(f"{self._name} {self.fate()}{self._place(0)}.")
        error, result = pickle.loads(reply)
        if error:
            raise GameFailed(f"{self._name} stopped: {error}")
        return result

    def hung(self, seconds: float) -> GameFailed:
        if sys.platform != "win32" and TRACEBACKS:
            os.kill(self.process.pid, signal.SIGUSR1)
        return GameFailed(
            f"{self._name} gave no answer for {seconds:g} s{self._place(1)}. If the game is only "
            "slow, raise worker_timeout, or use fewer tables or no workers."
        )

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

"""One worker, as its parent sees it."""

import os
import pickle
import signal
import sys
from contextlib import suppress
from threading import Lock
from types import ModuleType
from typing import Any

import multiprocess
from multiprocess.connection import wait

from arena.core.errors import GameFailed
from arena.core.system.watchdog import kill_tree
from arena.envs.workers.child import GROUPS, TRACEBACKS, serve
from arena.envs.workers.memory import SharedArrays

GRACE = 2.0
"""The seconds that a worker gets to close its tables."""
_STARTING = Lock()


def start(process: Any) -> None:
    # Spawning would run the user's script again, which only a guarded one survives.
    with _STARTING:
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            process.start()
        finally:
            sys.modules["__main__"] = script


def end(process: Any, patience: float) -> None:
    """Wait so many seconds for it to end, and then kill it and all that it has started."""
    ended = wait([process.sentinel], patience)
    if sys.platform != "win32" and GROUPS:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()  # it may not have made its group yet
    elif not ended:
        kill_tree(process.pid)
    process.join()
    process.close()


def fate(process: Any) -> str:
    process.join(GRACE)
    status = process.exitcode
    if status is None or status >= 0:
        return f"ended with status {status}"
    memory = ", perhaps for lack of memory" if -status == getattr(signal, "SIGKILL", 0) else ""
    return f"was killed by signal {-status} ({signal.strsignal(-status)}){memory}"


class Worker:
    def __init__(
        self, number: int, game: bytes, memory: SharedArrays, tables: slice, seed: int
    ) -> None:
        self.tables, self._name = tables, f"Worker {number}"
        context = multiprocess.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self._traceback_pipe, their_traceback_pipe = context.Pipe(duplex=False)
        self._process = context.Process(
            target=serve,
            args=(theirs, their_traceback_pipe, game, memory, tables, seed),
            daemon=True,
        )
        start(self._process)
        theirs.close()
        their_traceback_pipe.close()
        self.sentinel = self._process.sentinel

    def ask(self, method: str, *arguments: Any) -> None:
        with suppress(ConnectionError):  # `answer` finds out why
            self.connection.send_bytes(pickle.dumps((method, arguments)))

    def answer(self) -> Any:
        """The result of the last `ask`. Call it once the connection or the sentinel is ready."""
        try:
            if not self.connection.poll():
                raise EOFError
            error, result = pickle.loads(self.connection.recv_bytes())
        except (EOFError, ConnectionError):
            raise GameFailed(f"{self._name} {fate(self._process)}{self._place(0)}.") from None
        if error:
            raise GameFailed(f"{self._name} stopped: {error}")
        return result

    def hung(self, seconds: float) -> GameFailed:
        if sys.platform != "win32" and TRACEBACKS:
            os.kill(self._process.pid, signal.SIGUSR1)
        return GameFailed(
            f"{self._name} gave no answer for {seconds:g} s{self._place(1)}. If the game is only "
            "slow, raise worker_timeout, or use fewer tables or no workers."
        )

    def end(self, patience: float) -> None:
        """Call it once the connection is closed. What does not end by itself is killed."""
        end(self._process, patience)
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

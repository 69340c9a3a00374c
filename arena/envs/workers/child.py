"""What runs in a worker."""

import atexit
import faulthandler
import os
import pickle
import signal
import sys
import threading
from contextlib import closing, suppress
from dataclasses import fields
from typing import Any

import multiprocess
import numpy as np

from arena.core.errors import ArenaError, GameFailed, described
from arena.core.step import Step
from arena.core.system.console import safe_output
from arena.core.system.watchdog import Watchdog, kill_tree
from arena.envs.workers.memory import SHOWN, SharedArrays
from arena.envs.workers.packing import packed
from arena.games.game import Tables

GROUPS = hasattr(os, "setpgid") and hasattr(os, "killpg") and hasattr(signal, "SIGKILL")
"""Whether the system has process groups. Windows has not."""
TRACEBACKS = hasattr(faulthandler, "register") and hasattr(signal, "SIGUSR1")
"""Whether a worker can write its traceback to a pipe. On Windows a pipe is no file descriptor."""
_SENT = tuple(field.name for field in fields(Step) if field.name not in SHOWN)


def serve(
    connection: Any,
    traceback_pipe: Any,
    game: bytes,
    memory: SharedArrays,
    tables: slice,
    seed: int,
) -> None:
    """Answer each `(method, arguments)` with `(error, result)`, until the parent hangs up."""
    become_worker(traceback_pipe)
    try:
        rows = memory.rows(tables)
        with safe_output(), closing(pickle.loads(game).open(len(rows["game"]), seed)) as engine:
            result = None
            while True:
                answer = packed((None, result))
                try:
                    connection.send_bytes(answer)
                    method, arguments = pickle.loads(connection.recv_bytes())
                except (EOFError, ConnectionError):
                    return
                result = _call(engine, rows, method, arguments)
    except Exception as error:
        cause = str(error) if isinstance(error, ArenaError) else f"{described(error)}."
        with suppress(ConnectionError):
            connection.send_bytes(pickle.dumps((GameFailed(cause), None)))


def _call(engine: Tables, rows: dict[str, np.ndarray], method: str, arguments: Any) -> Any:
    if method == "step":
        arguments = rows["actions"], rows["following"]
    result = getattr(engine, method)(*arguments)
    if not isinstance(result, Step):
        return result
    for name in SHOWN:
        rows[name][:] = getattr(result, name)
    return tuple(getattr(result, name) for name in _SENT)


def become_worker(traceback_pipe: Any) -> None:
    """The first thing that the process of a `Worker` does."""
    _leave_signals_to_parent()
    end_with_parent()
    os.dup2(2, 1)  # the parent's standard output is for its results
    if sys.platform != "win32" and TRACEBACKS:
        faulthandler.enable(traceback_pipe.fileno(), all_threads=False)
        faulthandler.register(signal.SIGUSR1, traceback_pipe.fileno(), all_threads=False)
    else:
        faulthandler.enable(2, all_threads=False)


def _leave_signals_to_parent() -> None:
    """A scheduler signals every process of a job, and the run needs its tables in order to save."""

    def handle(handler: Any) -> None:
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, handler)

    handle(lambda *_: None)  # SIG_IGN would pass on to the programs that a game starts
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: handle(signal.SIG_DFL))


def end_with_parent() -> None:
    """Make this process, and all that it starts, end however its parent dies."""
    parent = multiprocess.parent_process()
    if sys.platform != "win32" and GROUPS:
        # A group of its own takes along what the game starts, and Ctrl-C is left to the parent.
        os.setpgid(0, 0)
        _signal_when_closed(parent.sentinel)

        def watch() -> None:
            parent.join()
            os.killpg(0, signal.SIGKILL)

        threading.Thread(target=watch, daemon=True).start()
    else:
        watchdog = Watchdog(parent.pid, os.getpid())
        atexit.register(watchdog.close)
        atexit.register(kill_tree, os.getpid())


def _signal_when_closed(pipe: int) -> None:
    """Linux then ends the group with SIGIO, even while a hung game holds the interpreter."""
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(pipe, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)

"""What runs in a worker."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
from contextlib import closing, suppress
from typing import Any

import multiprocess
import numpy as np

from arena.core.errors import ArenaError, GameFailed, described
from arena.core.step import Step
from arena.envs.workers.memory import SHOWN, SharedArrays
from arena.envs.workers.packing import packed
from arena.games.game import Tables

POSIX = os.name == "posix"


def serve(
    connection: Any, last_words: Any, game: bytes, memory: SharedArrays, tables: slice, seed: int
) -> None:
    """Answer each `(method, arguments)` with `(error, result)`, until the parent hangs up."""
    end_with_parent()
    os.dup2(2, 1)  # the parent's standard output is for its results
    faulthandler.enable(last_words.fileno(), all_threads=False)
    if POSIX:
        faulthandler.register(signal.SIGUSR1, last_words.fileno(), all_threads=False)
    try:
        rows = memory.rows(tables)
        with closing(pickle.loads(game).open(len(rows["game"]), seed)) as engine:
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
    return result.final_obs, result.final_legal, result.scores


def end_with_parent() -> None:
    """The parent holds one end of a pipe, which closes however it dies."""
    parent = multiprocess.parent_process()
    if POSIX:
        # A group of its own takes along what the game starts, and Ctrl-C is left to the parent.
        os.setpgid(0, 0)
    if sys.platform == "linux":
        import fcntl

        # The kernel then ends the group with SIGIO, even while a hung game holds the interpreter.
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)

    def watch() -> None:
        parent.join()
        if POSIX:
            os.killpg(0, signal.SIGKILL)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

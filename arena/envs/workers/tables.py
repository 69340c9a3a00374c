"""A batch of tables, each worker holding a run of them."""

import pickle
import time
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from multiprocess.util import Finalize

from arena.core.errors import ArenaError, GameFailed, described, notify, whole_number
from arena.core.step import Step
from arena.core.system.threads import cores
from arena.envs.workers import MAX_TIMEOUT, MAX_WORKERS, SHORT_JOB, SLOW_START
from arena.envs.workers.child import serve
from arena.envs.workers.memory import SHOWN, SharedArrays
from arena.envs.workers.packing import packed
from arena.envs.workers.process import AWAITED_AT_ONCE, Worker, end_all, ready
from arena.games.game import Game, extras_of

_DEFAULT_MOST = 8
_FEWEST_TABLES = 8
_IF_SLOW = "If the game is only slow, raise worker_timeout, or use fewer tables or no workers."


def checked_workers(workers: int | None) -> int | None:
    """None leaves their number to the game, the budget and the machine."""
    return None if workers is None else whole_number("workers", workers, 0, MAX_WORKERS)


def default_workers(game: Game, tables: int, seconds: float, jobs: int | None = None) -> int:
    """One for each core, for a Python game and a job long enough to repay their start."""
    workers = min(jobs or cores(), _DEFAULT_MOST, tables // _FEWEST_TABLES)
    if workers < 2 or seconds < SHORT_JOB or not extras_of(game).gains_from_workers:
        return 0
    try:
        _packed_game(game)
    except ArenaError as error:
        notify(f"Playing without workers. {error}")
        return 0
    return workers


class _TableWorker(Worker):
    """It holds a run of an environment's tables."""

    def __init__(
        self, number: int, game: bytes, memory: SharedArrays, tables: slice, seed: int
    ) -> None:
        self.tables = tables
        super().__init__(f"Worker {number}", serve, game, memory, tables, seed, daemon=True)

    def result(self) -> Any:
        error, result = pickle.loads(self.answer())
        if error:
            raise GameFailed(f"{self.name} stopped: {error}")
        return result


class WorkerTables:
    """A step is one message to each worker and one back. Any failure ends them all."""

    def __init__(self, game: Game, tables: int, seed: int, workers: int, timeout: float) -> None:
        if not (isinstance(timeout, int | float) and 0 < timeout <= MAX_TIMEOUT):
            raise ArenaError(
                f"worker_timeout must be above 0 and at most {MAX_TIMEOUT:,} s, not {timeout!r}."
            )
        payload, count = _packed_game(game), min(workers, tables)
        self._timeout = timeout
        self._asked: set[str] = set()
        self._workers: list[_TableWorker] = []
        # At exit this runs before multiprocess waits for its daemons, which outlast its SIGTERM.
        self._end = Finalize(self, end_all, (self._workers,), exitpriority=0)
        shares = pairwise(tables * at // count for at in range(count + 1))
        try:
            memory = SharedArrays(game.spec, tables)
            for number, bounds in enumerate(shares):
                self._workers.append(_TableWorker(number, payload, memory, slice(*bounds), seed))
        except OSError as error:
            self.close()
            raise ArenaError(f"Cannot start {count} workers: {error}. Use fewer.") from error
        self._arrays = memory.rows(slice(None))
        self._ask("open", dict.fromkeys(self._workers))

    def deal(self, games: np.ndarray) -> Step:
        return self._shown(self._ask("deal", {w: (games[w.tables],) for w in self._workers}))

    def step(self, actions: np.ndarray, following: np.ndarray) -> Step:
        self._arrays["actions"][:], self._arrays["following"][:] = actions, following
        return self._shown(self._ask("step", dict.fromkeys(self._workers, ())))

    def view(self, table: int, seat: int) -> dict[str, Any]:
        holders = (w for w in self._workers if w.tables.start <= table < w.tables.stop)
        return self._ask("view", {w: (table - w.tables.start, seat) for w in holders})[0]

    def observe(self, tables: np.ndarray) -> np.ndarray:
        return np.concatenate(self._ask_about(tables, "observe"))

    def amounts(self, tables: np.ndarray) -> np.ndarray:
        return np.concatenate(self._ask_about(tables, "amounts"))

    def records(self, tables: np.ndarray) -> np.ndarray:
        parts = self._ask_about(tables, "records")
        return np.concatenate(parts, dtype=parts[0].dtype)  # which keeps a record's padding

    def native(self, tables: np.ndarray) -> list[Any]:
        return [native for part in self._ask_about(tables, "native") for native in part]

    def state(self) -> dict[str, Any]:
        """As if from one batch, so that any number of workers can take it up."""
        parts = self._ask("state", dict.fromkeys(self._workers, ()))
        return {
            name: first if name == "layout" else _stacked([part[name] for part in parts])
            for name, first in parts[0].items()
        }

    def restore(self, state: dict[str, Any]) -> Step | None:
        parts = {
            w: ({key: rows if key == "layout" else rows[w.tables] for key, rows in state.items()},)
            for w in self._workers
        }
        finals = self._ask("restore", parts)
        return None if any(final is None for final in finals) else self._shown(finals)

    def close(self) -> None:
        self._end()

    def _ask_about(self, tables: np.ndarray, method: str) -> list[Any]:
        """`tables` are in rising order."""
        parts = {
            w: (tables[(tables >= w.tables.start) & (tables < w.tables.stop)] - w.tables.start,)
            for w in self._workers
        }
        return self._ask(method, parts)

    def _ask(
        self, method: str, arguments: Mapping[_TableWorker, tuple[Any, ...] | None]
    ) -> list[Any]:
        """Each worker's answer. One whose arguments are None is only listened to."""
        if not self._end.still_active():
            raise ArenaError(
                "This environment is closed, and its workers are gone. Make a new one."
            )
        patience = self._timeout + SLOW_START * (method not in self._asked)
        self._asked.add(method)
        answers: dict[_TableWorker, Any] = {}
        try:
            for worker, given in arguments.items():
                if given is not None:
                    worker.send(pickle.dumps((method, given)))
            deadline = time.monotonic() + patience
            while waiting := [worker for worker in arguments if worker not in answers]:
                replied = ready(waiting[:AWAITED_AT_ONCE], deadline - time.monotonic())
                if not replied:
                    raise waiting[0].hung(patience, _IF_SLOW)
                answers |= {worker: worker.result() for worker in replied}
        except BaseException:  # after Ctrl-C too: answers on their way would be taken for others
            self.close()
            raise
        return [answers[worker] for worker in arguments]

    def _shown(self, answers: Sequence[tuple[np.ndarray | None, ...]]) -> Step:
        """Each worker answers with the fields of a step that may be None."""
        given = (
            [part for part in parts if part is not None] for parts in zip(*answers, strict=True)
        )
        optional: Any = (np.concatenate(parts) if parts else None for parts in given)
        return Step(*(self._arrays[name].copy() for name in SHOWN), *optional)


def _packed_game(game: Game) -> bytes:
    try:
        return packed(game)
    except Exception as error:
        raise ArenaError(
            f"{game.spec.name} cannot be sent to a worker. {described(error)}. Make what cannot "
            "be copied inside each table, or use no workers."
        ) from error


def _stacked(parts: list[np.ndarray]) -> np.ndarray:
    if parts[0].ndim == 2:
        width = max(part.shape[1] for part in parts)
        parts = [np.pad(part, ((0, 0), (0, width - part.shape[1]))) for part in parts]
    return np.concatenate(parts)

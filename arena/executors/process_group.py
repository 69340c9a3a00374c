"""Long-lived jobs in processes on this machine. They end with their parent, however that ends."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from multiprocess.util import Finalize

from arena.core.errors import ArenaError
from arena.core.system.console import safe_output
from arena.core.system.executor import JobState, Task, Work, exchanged
from arena.core.system.threads import share_cores
from arena.envs.workers.child import become_worker
from arena.envs.workers.process import AWAITED_AT_ONCE, Worker, end_all, ready
from arena.executors.all_reduce import SharedSum
from arena.executors.patience import IF_SLOW, Patience
from arena.executors.serialisation import pack_task, run_packed_task, unpack_result

_perform: Callable[..., Any]
"""In a job's process: it carries out one call."""


class ProcessGroup:
    """The jobs add their vectors among themselves. This process only starts calls, and watches."""

    def __init__(self, shards: list[range], timeout: float) -> None:
        self.shards, self._patience, self._is_new = shards, Patience(timeout), True
        self._noticed: set[str] = set()
        self._workers: list[Worker] = []
        self.close = Finalize(self, end_all, (self._workers,), exitpriority=0)
        try:
            self._sum = SharedSum(shards)
            for job in range(len(shards)):
                self._workers.append(Worker(f"Job {job}", _serve, self._sum, job))
        except OSError as error:
            self.close()
            raise ArenaError(f"Cannot start {len(shards)} jobs: {error}. Use fewer.") from error

    def call(self, kind: object, work: Work, arguments: Sequence[tuple]) -> list[Any]:
        workers, results = self._workers, {}
        for worker, own in zip(workers, arguments, strict=True):
            worker.send(pack_task(Task(_call, (work, *own)), self._is_new))
        self._is_new = False
        with self._patience.for_call(kind) as seconds:
            deadline = time.monotonic() + seconds
            while waiting := [worker for worker in workers if worker not in results]:
                if not (replied := ready(waiting[:AWAITED_AT_ONCE], deadline - time.monotonic())):
                    last = min(waiting, key=lambda each: self._sum.arrivals(workers.index(each)))
                    raise last.hung(seconds, IF_SLOW)
                for worker in replied:
                    results[worker] = unpack_result(worker.answer(), self._noticed)
                    if isinstance(results[worker], ArenaError):
                        raise results[worker]
        return [results[worker] for worker in workers]


def _call(*arguments: Any) -> Any:
    return _perform(*arguments)


def _serve(connection: Any, traceback_pipe: Any, shared: SharedSum, job: int) -> None:
    global _perform

    def _perform(work: Work, *arguments: Any) -> Any:
        result = exchanged(work(state, *arguments), partial(shared.add, job))
        shared.finish(job)
        return result

    become_worker(traceback_pipe)
    share_cores()
    with suppress(EOFError, ConnectionError), safe_output(), JobState() as state:
        while True:
            connection.send_bytes(run_packed_task(connection.recv_bytes()))

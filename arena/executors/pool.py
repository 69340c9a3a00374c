"""Tasks in processes on this machine. They end with their parent, however that ends."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from arena.core.errors import ArenaError
from arena.core.system.console import safe_output
from arena.core.system.executor import InProcess, JobGroup, Task, shared_out
from arena.core.system.signals import check_stop
from arena.core.system.threads import share_cores
from arena.envs.workers.child import end_with_parent
from arena.envs.workers.process import AWAITED_AT_ONCE, Subprocess, ready
from arena.executors.backlog import Backlog
from arena.executors.process_group import ProcessGroup
from arena.executors.serialisation import pack_task, run_packed_task, unpack_result

_SAVING = 30.0  # seconds that an interrupted run gets for its checkpoint


class ProcessPool:
    def __init__(self, jobs: int) -> None:
        if sys.platform == "win32" and jobs > AWAITED_AT_ONCE:
            raise ArenaError(f"Windows can wait for at most {AWAITED_AT_ONCE} jobs. Use fewer.")
        self.jobs = jobs
        self._idle: list[Subprocess] = []
        self._alive: set[Subprocess] = set()

    def results(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        waiting = Backlog(len(tasks))
        busy: dict[Subprocess, int] = {}
        try:
            while waiting or busy:
                check_stop()
                # All start before any is sent its task, which waits for it to listen.
                while len(self._idle) < min(len(waiting), self.jobs - len(busy)):
                    self._idle.append(Subprocess(_serve, self.jobs > 1))
                    self._alive.add(self._idle[-1])
                while waiting and len(busy) < self.jobs:
                    at = waiting.popleft()
                    try:
                        sent = pack_task(tasks[at])
                    except ArenaError as error:
                        yield at, error
                        continue
                    busy[worker := self._idle.pop()] = at
                    worker.send(sent)
                for worker in ready(busy) if busy else ():
                    at, reply = busy.pop(worker), worker.reply()
                    if reply is not None:
                        self._idle.append(worker)
                        yield at, unpack_result(reply)
                        continue
                    fate = worker.fate()
                    self._end([worker], 0)
                    if failure := waiting.lost(at, fate):
                        yield at, failure
        finally:
            self._interrupt(busy)

    def group(self, shards: int, timeout: float, gpu: bool) -> JobGroup:
        """One job needs no process of its own."""
        if min(shards, self.jobs) == 1:
            return InProcess().group(shards, timeout, gpu)
        return ProcessGroup(shared_out(shards, self.jobs), timeout)

    def close(self) -> None:
        self._end(self._idle, 0)  # they hold nothing
        self._interrupt(self._alive)
        self._idle.clear()

    def _interrupt(self, workers: Iterable[Subprocess]) -> None:
        workers = self._alive.intersection(workers)
        if sys.platform != "win32":  # there it would kill, and Ctrl-C reaches the workers anyway
            for worker in workers:
                worker.process.terminate()  # on which a run saves itself
        self._end(workers, _SAVING)

    def _end(self, workers: Iterable[Subprocess], patience: float) -> None:
        for worker in self._alive.intersection(workers):
            worker.end(patience)
            self._alive.remove(worker)


def _serve(connection: Any, shares: bool) -> None:
    end_with_parent()
    if shares:
        share_cores()
    os.dup2(2, 1)  # the parent's standard output is for its results
    with suppress(EOFError, ConnectionError, KeyboardInterrupt), safe_output():
        while True:
            connection.send_bytes(run_packed_task(connection.recv_bytes()))

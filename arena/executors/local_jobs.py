"""Local jobs that nobody has asked for: how many, and for which work."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from arena.core.errors import ArenaError, notify, whole_number
from arena.core.system.executor import IN_TASK, Executor, Task, successes
from arena.core.system.memory import free_memory
from arena.core.system.threads import cores
from arena.envs.workers import SHORT_JOB
from arena.executors.choice import MAX_JOBS, executor
from arena.executors.serialisation import pack_task

_JOB_BYTES = 500_000_000  # a process with torch and its tables, and some to spare
_TASKS_A_JOB = 4

Perform = Callable[[Any], Any]
Opener = Callable[[], AbstractContextManager[Perform]]


def most_jobs(jobs: int | None) -> int:
    """Those that were asked for; or else one for each core, as far as the memory goes."""
    if jobs is not None:
        return max(1, whole_number("jobs", jobs, 0, MAX_JOBS))
    fitting = free_memory() // _JOB_BYTES
    return 1 if IN_TASK.get() else max(1, min(cores(), fitting))


def can_be_sent(*things: Any) -> bool:
    """If not, it says so in a note."""
    try:
        pack_task(Task(len, things))
    except ArenaError as error:
        notify(f"Working on one core. {error}")
        return False
    return True


class Spreader(ExitStack):
    """It does pieces of work here, until the rest looks long enough to repay local jobs."""

    def __init__(self, jobs: int | None, given: Executor | None = None) -> None:
        """A `given` executor gets all the work."""
        super().__init__()
        self._jobs, self._executor = jobs, given

    def results(
        self, lists: Sequence[Sequence[Any]], here: Perform, opener: Opener
    ) -> Iterator[tuple[int, int, Any]]:
        """For each piece: its list, its place there, and its result. A list's come in their order.

        In another process, what `opener` gives must do the same as `here`.
        """
        left = {at: range(len(pieces)) for at, pieces in enumerate(lists) if pieces}
        while left and not self._executor:
            (at, places), start = next(iter(left.items())), time.monotonic()
            result = here(lists[at][places[0]])
            seconds, left[at] = time.monotonic() - start, places[1:]
            if not left[at]:
                del left[at]
            yield at, places[0], result
            count = sum(map(len, left.values()))
            if count > 1 and count * seconds > SHORT_JOB:
                self._start_jobs(opener, lists)
        if self._executor and left:
            yield from _in_tasks(self._executor, lists, left, opener)

    def _start_jobs(self, *sent: Any) -> None:
        jobs, self._jobs = most_jobs(self._jobs), 1  # it is decided once
        if jobs > 1 and can_be_sent(*sent):
            self._executor = self.enter_context(executor(jobs=jobs))


def _in_tasks(
    executor: Executor, lists: Sequence[Sequence[Any]], left: dict[int, range], opener: Opener
) -> Iterator[tuple[int, int, Any]]:
    """Each task has to open its tables, so there are only enough to keep the jobs busy."""
    parts, wanted = [], math.ceil(_TASKS_A_JOB * executor.jobs / len(left))
    for at, places in left.items():
        size = math.ceil(len(places) / wanted)
        parts += [(at, places[first : first + size]) for first in range(0, len(places), size)]
    tasks = [Task(_perform, (opener, [lists[at][each] for each in part])) for at, part in parts]
    early: dict[tuple[int, int], Any] = {}
    for number, results in successes(executor, tasks):
        at, part = parts[number]
        early |= {(at, place): result for place, result in zip(part, results, strict=True)}
        while left[at] and (at, left[at][0]) in early:
            place, left[at] = left[at][0], left[at][1:]
            yield at, place, early.pop((at, place))


def _perform(opener: Opener, pieces: Sequence[Any]) -> list[Any]:
    with opener() as perform:
        return list(map(perform, pieces))

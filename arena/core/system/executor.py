"""Work that may be done in another process, or on another machine."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from arena.core.errors import ArenaError, described
from arena.core.system.signals import check_stop

IN_TASK = ContextVar("in a task", default=False)
"""A task is one of many, so by default it starts no jobs of its own."""


@dataclass(frozen=True)
class Task:
    """What it gives depends on its arguments alone, so it may be tried again anywhere."""

    work: Callable[..., Any]
    arguments: tuple[Any, ...]
    folder: Path | None = None
    """With one, the call is `work(folder, keep, *arguments)`. That folder may be a copy on another
    machine, and `keep()` then sends back what has changed in it."""
    gpu: bool = False

    def perform(self, folder: Path | None = None, keep: Callable[[], None] = lambda: None) -> Any:
        """Its result, or the `ArenaError` that says why there is none."""
        where = (folder or self.folder, keep) if self.folder else ()
        outer = IN_TASK.set(True)
        try:
            return self.work(*where, *self.arguments)
        except ArenaError as error:
            return error
        except Exception as error:
            return ArenaError(f"{described(error)}.")
        finally:
            IN_TASK.reset(outer)


Exchanging = Generator[list[np.ndarray], np.ndarray, Any]
"""A job's work. It yields a vector for each of its shards, and gets the sum over all shards."""
Work = Callable[..., Exchanging]


class JobState(ExitStack):
    """What a job keeps from one call to the next, and closes at its end."""

    kept: Any = None


class JobGroup(Protocol):
    """Long-lived jobs that work in step. After an error it can only be closed."""

    shards: list[range]
    """Those of each job."""

    def call(self, kind: object, work: Work, arguments: Sequence[tuple]) -> list[Any]:
        """Each job runs `work(state, *arguments)` with its own arguments. Gives their results.

        The first call of a `kind` may take longer, since it may have to compile.
        """

    def close(self) -> None: ...


def shared_out(shards: int, jobs: int) -> list[range]:
    """The shards of each job. A job that would not shorten the longest list is left out."""
    jobs = math.ceil(shards / math.ceil(shards / jobs))
    return [range(shards * job // jobs, shards * (job + 1) // jobs) for job in range(jobs)]


def exchanged(work: Exchanging, add: Callable[[list[np.ndarray]], np.ndarray]) -> Any:
    """Its result."""
    try:
        vectors = next(work)
        while True:
            vectors = work.send(add(vectors))
    except StopIteration as end:
        return end.value


def added(vectors: Sequence[np.ndarray]) -> np.ndarray:
    check_in_step([len(vector) for vector in vectors])
    return reduce(np.add, vectors)


def check_in_step(lengths: Iterable[int]) -> None:
    """Of the vectors in one sum. -1 stands for a shard whose work has ended."""
    if len(set(lengths)) > 1:
        raise ArenaError(
            "The shards are out of step: each must make the same updates in the same order. Train "
            "this learner with train.shards=1."
        )


@runtime_checkable
class Executor(Protocol):
    """Runs tasks in other processes. `arena.executor` gives one."""

    @property
    def jobs(self) -> int:
        """How many tasks it works on at once."""

    def results(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """Each task's place in the list, and what `Task.perform` gave, as they finish."""

    def group(self, shards: int, timeout: float, gpu: bool) -> JobGroup:
        """Jobs that share out the shards. One that takes over `timeout` seconds counts as hung."""


class _OneJob(JobState):
    def __init__(self, shards: int) -> None:
        super().__init__()
        self.shards = [range(shards)]

    def call(self, kind: object, work: Work, arguments: Sequence[tuple]) -> list[Any]:
        return [exchanged(work(self, *arguments[0]), added)]


class InProcess:
    jobs = 1

    def group(self, shards: int, timeout: float, gpu: bool) -> JobGroup:
        return _OneJob(shards)

    def results(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        for at, task in enumerate(tasks):
            result = task.perform()
            check_stop()  # or an error that an interrupt has caused would pass for a result
            yield at, result


def successes(executor: Executor, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
    """The executor's results as they finish, until the first failure, which is raised."""
    for at, result in executor.results(tasks):
        if isinstance(result, ArenaError):
            raise result
        yield at, result


def gathered(executor: Executor, tasks: Sequence[Task]) -> list[Any]:
    """The results, in the order of the tasks."""
    results = dict(successes(executor, tasks))
    return [results[at] for at in range(len(tasks))]


def check_executor(executor: object, jobs: int | None = None) -> None:
    if executor and jobs is not None:
        raise ArenaError("An executor has its own number of jobs. Leave out one of the two.")
    if not (executor is None or isinstance(executor, Executor)):
        raise ArenaError(
            f"{executor!r:.60} is no executor. Open one, as in `with arena.executor('ray') as e`."
        )

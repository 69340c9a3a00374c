"""Work that may be done in another process, or on another machine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from arena.core.errors import ArenaError, described
from arena.core.system.signals import check_stop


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
        try:
            return self.work(*where, *self.arguments)
        except ArenaError as error:
            return error
        except Exception as error:
            return ArenaError(f"{described(error)}.")


@runtime_checkable
class Executor(Protocol):
    @property
    def jobs(self) -> int:
        """How many tasks it works on at once."""

    def results(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """Each task's place in the list, and what `Task.perform` gave, as they finish."""


class InProcess:
    jobs = 1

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


def check_executor(executor: object) -> None:
    if not (executor is None or isinstance(executor, Executor)):
        raise ArenaError(
            f"{executor!r:.60} is no executor. Open one, as in `with arena.executor('ray') as e`."
        )

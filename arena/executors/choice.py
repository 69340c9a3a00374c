"""An executor by name."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from functools import cache
from typing import Any

from arena.core.errors import ArenaError, unknown, whole_number
from arena.core.system.executor import Executor, InProcess, JobGroup, Task, check_executor

KINDS = ("local", "ray")
MAX_JOBS = 4096


def executor(
    kind: str = "local", *, jobs: int | None = None, address: str | None = None
) -> AbstractContextManager[Executor]:
    """A context manager that gives an executor, to pass as `executor=`.

    Args:
        kind: `"local"` or `"ray"`.
        jobs: The tasks at once: by default one locally, and one for each core on Ray. With 0 local
            jobs, tasks run in this process.
        address: Of a Ray cluster. Without one, Ray starts on this machine.

    Example:
        >>> with arena.executor("local", jobs=0) as executor:
        ...     result = arena.evaluate("kuhn", ["rule", "random"], games=100, executor=executor)
    """
    if kind not in KINDS:
        raise unknown("executor", kind, KINDS)
    if jobs is not None:
        jobs = whole_number("jobs", jobs, int(kind == "ray"), MAX_JOBS)
    if kind == "ray":
        from arena.executors.ray_start import checked_address, connected

        return connected(jobs, checked_address(address))
    if address is not None:
        raise ArenaError("An address is that of a Ray cluster. Add --executor ray.")
    if jobs == 0:
        return nullcontext(InProcess())
    from arena.executors.pool import ProcessPool

    return closing(ProcessPool(jobs or 1))


def given_or_local(given: Executor | None) -> AbstractContextManager[Executor]:
    check_executor(given)
    return nullcontext(given) if given else executor()


class DeferredExecutor(ExitStack):
    """An executor that is opened only once there is work for it."""

    def __init__(self, unopened: AbstractContextManager[Executor]) -> None:
        super().__init__()
        self._opened = cache(lambda: self.enter_context(unopened))

    @property
    def jobs(self) -> int:
        return self._opened().jobs

    def results(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        return self._opened().results(tasks)

    def group(self, shards: int, timeout: float, gpu: bool) -> JobGroup:
        return self._opened().group(shards, timeout, gpu)

"""An executor by name."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from arena.core.errors import ArenaError, unknown, whole_number
from arena.core.executor import Executor, InProcess, check_executor

KINDS = ("local", "ray")
MAX_JOBS = 4096


@contextmanager
def executor(
    kind: str = "local", *, jobs: int | None = None, address: str | None = None
) -> Iterator[Executor]:
    """`jobs` tasks at once: by default one locally, and one for each core on Ray.

    With 0 local jobs, tasks run in this process. Without an `address`, Ray starts on this machine.
    """
    if kind not in KINDS:
        raise unknown("executor", kind, KINDS)
    if jobs is not None:
        jobs = whole_number("jobs", jobs, int(kind == "ray"), MAX_JOBS)
    if kind == "ray":
        from arena.experiments.executors.ray_start import connected

        with connected(jobs, address) as cluster:
            yield cluster
    elif address is not None:
        raise ArenaError("An address is that of a Ray cluster. Add --executor ray.")
    elif jobs == 0:
        yield InProcess()
    else:
        from arena.experiments.executors.pool import Pool

        with closing(Pool(jobs or 1)) as pool:
            yield pool


@contextmanager
def given_or_local(given: Executor | None) -> Iterator[Executor]:
    check_executor(given)
    if given:
        yield given
    else:
        with executor() as local:
            yield local

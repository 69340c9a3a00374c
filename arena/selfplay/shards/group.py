"""All shards of a run, wherever their jobs are."""

import random
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from typing import Any

from arena.core.system.executor import Exchanging, Executor, JobState
from arena.core.system.generators import restoring_globals
from arena.selfplay.shards.lockstep import lockstep


class ShardState(ExitStack):
    """What a shard keeps from one call to the next, and closes at the end of the run."""

    context: Any
    learner: Any
    runner: Any
    opponents: dict[int, Any]


class ShardGroup:
    def __init__(
        self, executor: Executor, shards: int, timeout: float, gpu: bool, seeds_globals: bool
    ) -> None:
        """If it `seeds_globals`, it does so from the caller's own global generators."""
        self.shards, self._seeds_globals = shards, seeds_globals
        self._jobs = executor.group(shards, timeout, gpu)

    def call(self, work: Callable[..., Any], *arguments: Any) -> list[Any]:
        """`work(state, *arguments)` in every shard. Gives the results, by shard."""
        return self.call_each(work, [arguments] * self.shards)

    def call_each(self, work: Callable[..., Any], arguments: Sequence[tuple]) -> list[Any]:
        """The same with each shard's own arguments."""
        seed = random.getrandbits(63) if self._seeds_globals else None
        by_job = [
            (numbers, self.shards, seed, work, arguments[numbers.start : numbers.stop])
            for numbers in self._jobs.shards
        ]
        with restoring_globals() if self._seeds_globals else nullcontext():
            return [each for job in self._jobs.call(work, _in_job, by_job) for each in job]

    def close(self) -> None:
        self._jobs.close()


def _in_job(
    job: JobState,
    numbers: range,
    shards: int,
    seed: int | None,
    work: Callable[..., Any],
    arguments: Sequence[tuple],
) -> Exchanging:
    job.kept = job.kept or [job.enter_context(ShardState()) for _ in numbers]
    calls = [partial(work, state, *own) for state, own in zip(job.kept, arguments, strict=True)]
    return lockstep(calls, numbers, shards, seed)

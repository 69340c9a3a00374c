"""Long-lived jobs as Ray's actors. Import it late, as `ray_tasks` is."""

import math
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import ray
from greenlet import getcurrent, greenlet

from arena.core.errors import ArenaError, WorkerLost, described
from arena.core.system.executor import JobState, Task, Work, added, check_in_step, exchanged
from arena.core.system.threads import share_cores
from arena.executors.patience import IF_SLOW, Patience
from arena.executors.serialisation import pack_task, run_packed_task, unpack_result

_LOOK_EVERY = 1.0  # seconds
_INLINE_BYTES = 100_000  # Ray sends anything larger through its object store
_STATE = JobState()  # of an actor's process


class _Vectors(NamedTuple):
    by_shard: list[np.ndarray]


class RayGroup:
    """The driver adds the jobs' vectors, so each sum takes a call to every actor."""

    def __init__(self, shards: list[range], timeout: float, gpus: int, home: str | None) -> None:
        """The jobs share so many `gpus` evenly."""
        self.shards, self._patience, self._is_new = shards, Patience(timeout), True
        self._noticed: set[str] = set()
        share = gpus and math.floor(100 / math.ceil(len(shards) / gpus)) / 100
        actor = ray.remote(num_cpus=1, num_gpus=share, enable_task_events=False)(_Actor)
        self._actors = [actor.remote(home) for _ in shards]

    def call(self, kind: object, work: Work, arguments: Sequence[tuple]) -> list[Any]:
        sent = [pack_task(Task(_call, (work, *own)), self._is_new) for own in arguments]
        calls = [actor.start.remote(each) for actor, each in zip(self._actors, sent, strict=True)]
        self._is_new = False
        with self._patience.for_call(kind) as seconds:
            while True:
                replies = self._replies(calls, seconds)
                check_in_step(isinstance(reply, _Vectors) for reply in replies)
                if not isinstance(replies[0], _Vectors):
                    return replies
                total = added([vector for reply in replies for vector in reply.by_shard])
                message = ray.put(total) if total.nbytes > _INLINE_BYTES else total
                calls = [actor.resume.remote(message) for actor in self._actors]

    def close(self) -> None:
        for actor in self._actors * ray.is_initialized():
            ray.kill(actor)

    def _replies(self, calls: list[Any], seconds: float) -> list[Any]:
        deadline, replies = time.monotonic() + seconds, None
        while not replies:
            try:
                with suppress(ray.exceptions.GetTimeoutError):
                    replies = ray.get(calls, timeout=_LOOK_EVERY)
            except ray.exceptions.RayError as error:
                raise WorkerLost(f"A job on Ray failed with {described(error)}.") from error
            if not replies and ray.cluster_resources().get("CPU", 0) < len(calls):
                raise WorkerLost("The Ray cluster has lost a machine.")
            if not replies and time.monotonic() > deadline:
                raise WorkerLost(f"A job on Ray gave no answer for {seconds:g} s. {IF_SLOW}")
        results = [
            each if isinstance(each, _Vectors) else unpack_result(each, self._noticed)
            for each in replies
        ]
        for result in results:
            if isinstance(result, ArenaError):
                raise result
        return results


class _Actor:
    """A call runs in a greenlet, which waits while the driver makes a sum."""

    def __init__(self, home: str | None) -> None:
        share_cores()
        if home:
            os.environ["HOME"] = home

    def start(self, sent: bytes) -> _Vectors | bytes:
        self._call = greenlet(run_packed_task)
        return self._call.switch(sent)

    def resume(self, total: np.ndarray) -> _Vectors | bytes:
        return self._call.switch(total)


def _call(work: Work, *arguments: Any) -> Any:
    actor = getcurrent().parent
    return exchanged(work(_STATE, *arguments), lambda vectors: actor.switch(_Vectors(vectors)))

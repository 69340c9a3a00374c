"""How long a group's jobs may take over a call before they count as hung."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from arena.envs.workers import SLOW_START

IF_SLOW = "If it is only slow, raise train.worker_timeout in the run's config.json."
_TIMES_THE_LONGEST = 4


class Patience:
    """The timeout; but more for the first call of a kind, and for a kind that has been slow."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._first: dict[object, float] = {}  # which may have compiled, so it counts only once
        self._longest: dict[object, float] = {}

    @contextmanager
    def for_call(self, kind: object) -> Iterator[float]:
        """Gives the seconds."""
        start = time.monotonic()
        if kind not in self._first:
            yield self._timeout + SLOW_START
            self._first[kind] = time.monotonic() - start
        else:
            longest = self._longest.get(kind, self._first[kind])
            yield max(self._timeout, round(_TIMES_THE_LONGEST * longest))
            self._longest[kind] = max(self._longest.get(kind, 0), time.monotonic() - start)

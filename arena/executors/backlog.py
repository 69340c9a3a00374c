"""The tasks that wait for a worker, and what becomes of one whose worker is lost."""

from collections import Counter, deque

from arena.core.errors import ArenaError, notify

_ATTEMPTS = 3


class Backlog(deque[int]):
    """It knows a task by its place in the list."""

    def __init__(self, tasks: int) -> None:
        super().__init__(range(tasks))
        self._losses: Counter[int] = Counter()

    def lost(self, at: int, fate: str) -> ArenaError | None:
        """The task is next in line again; or after its last attempt, this is its result."""
        self._losses[at] += 1
        if self._losses[at] == _ATTEMPTS:
            return ArenaError(f"Its worker was lost {_ATTEMPTS} times. The last one {fate}.")
        notify(f"A worker {fate}. Its task is tried again.")
        self.appendleft(at)
        return None

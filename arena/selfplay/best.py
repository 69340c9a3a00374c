"""Which of a run's agents is the best so far."""

from typing import NamedTuple

from arena.core.storage.state import Checkpointed, attributes

_ERRORS = 3  # The best of twenty equal agents scores about two standard errors too high.


class Score(NamedTuple):
    """More is better."""

    mean: float
    error: float
    """Its standard error."""


class BestAgent(Checkpointed):
    """Training tends to help, so a later agent takes the place unless it is measurably worse."""

    _checkpointed = attributes("games", "_record")

    def __init__(self) -> None:
        self.games = -1
        """Those that it had trained for. -1 until there is one."""
        self._record = 0.0

    def offer(self, games: int, score: Score) -> bool:
        """Whether this agent is now the best."""
        self._record = score.mean if self.games < 0 else max(self._record, score.mean)
        is_best = score.mean + _ERRORS * score.error >= self._record
        self.games = games if is_best else self.games
        return is_best

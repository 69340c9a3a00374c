"""What a judge says about one decision."""

from dataclasses import dataclass

from arena.core.errors import ArenaError

RARE = 0.02
"""After a move with a smaller chance over a player's whole range, that range is a guess."""


class NotJudged(ArenaError):
    """Its message is a clause that says why."""


@dataclass(frozen=True)
class MoveValue:
    """A move that was open: how often it should be made, and its EV."""

    move: str
    chance: float
    """With which the solution, or before the flop the agent, makes it with these cards."""
    ev: float | None
    """In big blinds. A fold has 0. Before the flop, only a move that was played out has one."""


@dataclass(frozen=True)
class Verdict:
    best: str | None = None
    loss: float | None = None
    options: tuple[MoveValue, ...] = ()
    reason: str = ""
    """Why there is none."""
    doubtful: bool = False
    """A rival has made a move that is hardly ever right, so its range is a guess."""

    @classmethod
    def refused(cls, reason: NotJudged) -> "Verdict":
        return cls(reason=str(reason).rstrip("."))

"""The shape of a Python game's rules."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from arena.core.errors import ArenaError
from arena.core.step import OVER


class PythonTable(ABC):
    """One table of a `PythonGame`, which plays one game after another.

    Attributes:
        player: The seat to act. `arena.OVER` ends the game.
        truncated: Optional. True if the game that is over was cut off, and did not end.

    Example:
        >>> class Count(arena.PythonTable):
        ...     def deal(self, seed):
        ...         self.player, self.total = 0, 0
        ...
        ...     def act(self, action):
        ...         self.total += 1 + action
        ...         if self.total >= 10:
        ...             winner, self.player = self.player, arena.OVER
        ...             return [1, -1] if winner == 0 else [-1, 1]
        ...         self.player = 1 - self.player
        ...
        ...     def observe(self, seat):
        ...         return [self.total]
        ...
        ...     def legal(self):
        ...         return [0, 1]
    """

    player: int
    """The seat to act, or `OVER`."""
    truncated: bool = False
    """Once the game is `OVER`: whether it was cut off at a limit rather than ended."""
    mid_round: bool = False
    """Whether seats have chosen moves that are not yet played. The move limit waits for them."""
    score: float = 0.0
    """In a `shaped` game: the game's own reward for the last move."""

    @abstractmethod
    def deal(self, seed: int) -> None:
        """Start a game, with at least one move to make.

        Args:
            seed: All its chance comes from this, which is below 2 ** 32.
        """

    @abstractmethod
    def act(self, action: int) -> Iterable[float] | None:
        """Make a move. Returns what each seat earned by it, or None.

        Args:
            action: A legal one, for the seat to act.
        """

    @abstractmethod
    def observe(self, seat: int) -> ArrayLike:
        """What a seat may know, as an array or a list of the spec's shape. It is copied at once.

        Args:
            seat: Counted from 0.
        """

    @abstractmethod
    def legal(self) -> Collection[int]:
        """The actions open to the seat to act."""

    def truncated_seats(self) -> Collection[int] | None:
        """Once the game is `OVER` or at its move limit: the seats that were cut off.

        The others terminated. None means that all seats end as the game does.
        """
        return None

    def check_observation(self, seat: int) -> None:  # noqa: B027 (most tables have no space)
        """Called if an observation is unusable. It may raise an error that says more about it."""

    def final_legal(self) -> Mapping[int, Collection[int]]:
        """Once the game is cut off: by seat, the actions that would have been open next."""
        return {} if self.player == OVER else {self.player: self.legal()}

    def view(self, seat: int) -> dict[str, Any]:
        """Optional: what a seat may know, as a dict in the game's own terms.

        Args:
            seat: Counted from 0.
        """
        legal = sorted(map(int, self.legal())) if seat == self.player else []
        return {"obs": np.asarray(self.observe(seat)).tolist(), "legal": legal}

    def native(self) -> Any:
        """What a bot of the game's own library needs for the next decision."""
        raise ArenaError("This game is not from that bot's library, so the bot cannot read it.")

    def close(self) -> None:  # noqa: B027 (most tables hold nothing to free)
        """Optional: free what the table holds."""

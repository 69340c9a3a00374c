"""The shape of a Python game's rules."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from arena.core.errors import ArenaError
from arena.core.step import OVER


class PythonTable(ABC):
    """One table, which plays one game after another."""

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
        """Start a game, with at least one move to make. All its chance comes from `seed`."""

    @abstractmethod
    def act(self, action: int) -> Iterable[float] | None:
        """Play a legal action. Returns what each seat earned by it, if any earned anything."""

    @abstractmethod
    def observe(self, seat: int) -> ArrayLike:
        """What that seat may know. It is copied at once, so one array may serve every call."""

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
        """What that seat may know, in the game's own terms."""
        legal = sorted(map(int, self.legal())) if seat == self.player else []
        return {"obs": np.asarray(self.observe(seat)).tolist(), "legal": legal}

    def native(self) -> Any:
        """What a bot of the game's own library needs for the next decision."""
        raise ArenaError("This game is not from that bot's library, so the bot cannot read it.")

    def close(self) -> None:  # noqa: B027 (most tables hold nothing to free)
        pass

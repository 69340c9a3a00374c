"""What a batch of tables shows after a deal or a move."""

from dataclasses import dataclass

import numpy as np

IDLE = -1
"""The player and the game number of a table that has no game left to play."""

OVER = -1
"""The value of `player` by which a game's rules end the game."""


@dataclass(frozen=True, slots=True, repr=False)
class Step:
    """Rewards and flags describe the move just made; the rest describes the next decision.

    A table whose game has just ended is already dealt again. Later steps leave these arrays alone.
    """

    obs: np.ndarray
    """[tables, *obs_shape], for the seat to act. An `Env` shows some games' as a dict."""
    legal: np.ndarray
    """bool [tables, actions]. An `Env` shows slots as a `Ragged`, and continuous ones as None."""
    player: np.ndarray
    """[tables], the seat to act."""
    game: np.ndarray
    """[tables], the number of the game in play."""
    rewards: np.ndarray
    """[tables, seats]"""
    terminated: np.ndarray
    """bool [tables]: the game came to its end."""
    truncated: np.ndarray
    """bool [tables]: the game was cut off at a limit."""
    final_obs: np.ndarray | None = None
    """[tables cut off, seats, *obs_shape]: what each seat saw last. See `cut_off`."""
    final_legal: np.ndarray | None = None
    """[tables cut off, seats, actions]: all false for a seat that was not to act."""
    scores: np.ndarray | None = None
    """[tables, seats]: the game's own rewards, where `rewards` are shaped."""
    truncated_seats: np.ndarray | None = None
    """bool [tables, seats]: where a game is over, the seats that were cut off at a limit, now or
    earlier. The others terminated. None where all seats end as their table does."""

    def __repr__(self) -> str:
        over = int((self.terminated | self.truncated).sum())
        return f"<Step: {len(self.player):,} tables, at which {over:,} games have just ended>"

    @property
    def cut_off(self) -> np.ndarray:
        """bool [tables]: the game is over, and at least one of its seats was truncated."""
        if self.truncated_seats is None:
            return self.truncated
        return np.asarray(self.truncated_seats.any(axis=1))


def no_outcome(tables: int, seats: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `rewards`, `terminated` and `truncated` of a step in which nothing has happened."""
    return np.zeros((tables, seats), np.float32), np.zeros(tables, bool), np.zeros(tables, bool)

"""Decisions as flat arrays, each linked to the same seat's next one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arena.core.code.kernels import kernel
from arena.core.display import Displayed
from arena.core.ragged import Ragged, column_of, is_listed, narrowed

END = -1
"""The `next` of a row after which the game ended for its seat."""


@dataclass(frozen=True, repr=False)
class Trajectories(Displayed):
    """A row for each decision, oldest first.

    The `all_*` arrays start with the rows' own situations. After those come the situations that
    rows lead to but that are no row here: a decision still open, or the end of a truncated game.
    """

    all_obs: np.ndarray
    all_legal: np.ndarray
    all_seat: np.ndarray
    all_action: np.ndarray
    """At the end of a truncated game no action was taken, and this means nothing."""
    next: np.ndarray
    """Where in `all_*` this seat's next situation is, or `END`."""
    probability: np.ndarray
    """The probability with which the action was chosen."""
    reward: np.ndarray
    """All that the seat earned from this decision until its next, the final payoff included."""
    truncated: np.ndarray
    game: np.ndarray
    columns: Mapping[str, np.ndarray]
    """Whatever else the actor recorded."""

    def __len__(self) -> int:
        return len(self.next)

    @property
    def obs(self) -> np.ndarray:
        return self.all_obs[: len(self)]

    @property
    def legal(self) -> Any:
        return _shown(self.choices)

    @property
    def choices(self) -> np.ndarray:
        """The legal actions as they are stored: a mask, or slots."""
        return self.all_legal[: len(self)]

    @property
    def seat(self) -> np.ndarray:
        return self.all_seat[: len(self)]

    @property
    def action(self) -> np.ndarray:
        return self.all_action[: len(self)]

    @property
    def terminated(self) -> np.ndarray:
        return self.next == END

    @property
    def next_obs(self) -> np.ndarray:
        """Zeros where the seat terminated."""
        return self._following(self.all_obs)

    @property
    def next_legal(self) -> Any:
        """None are legal where the seat terminated."""
        return _shown(self._following(self.all_legal))

    def returns(self, discount: float = 1.0) -> np.ndarray:
        """For each row, all that its seat earned from there on, as far as this batch goes.

        That is to the end of the game in `env.run`, and for a learner with `whole_games`.

        Args:
            discount: For each further decision of the same seat.

        Example:
            >>> rows, payoffs = arena.make("kuhn", tables=4).run([arena.load("random")] * 2)
            >>> rows[0].returns()[:4].tolist() == payoffs[:, 0].tolist()
            True
        """
        return _returns(self.reward, self.next, float(discount))

    def by_column(self) -> "Trajectories":
        """For a learner's arrays: each action is its column in `all_legal`."""
        if not is_listed(self.all_legal):
            return self
        legal = narrowed(self.all_legal)
        return replace(self, all_legal=legal, all_action=column_of(legal, self.all_action))

    def _following(self, column: np.ndarray) -> np.ndarray:
        following = column.take(self.next, axis=0)
        following[self.terminated] = 0
        return following

    def _headline(self) -> str:
        return f"{len(self):,} decisions in {len(np.unique(self.game)):,} games"


@kernel
def chained(following: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each situation: the row before it, the first row of its sequence, and its place there."""
    before, sequence, step = np.full(count, END), np.arange(count), np.zeros(count, np.int64)
    for row, after in enumerate(following):
        if after != END:
            before[after], sequence[after], step[after] = row, sequence[row], step[row] + 1
    return before, sequence, step


@kernel
def _returns(reward: np.ndarray, following: np.ndarray, discount: float) -> np.ndarray:
    returns = reward.copy()
    for row in range(len(returns) - 1, -1, -1):
        if 0 <= following[row] < len(returns):
            returns[row] += discount * returns[following[row]]
    return returns


def _shown(legal: np.ndarray) -> Any:
    return Ragged.of(legal) if is_listed(legal) else legal

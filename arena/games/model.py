"""What search stands on: a game's states, which can be copied, played on and shown in batches."""

from abc import ABC, abstractmethod
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from arena.core.errors import ArenaError, IllegalAction, whole_number
from arena.core.policy import TableAccess, Turn
from arena.core.ragged import allows, whole_numbers
from arena.core.spec import GameSpec
from arena.core.streams import hashed, stream

MAX_ROLLOUT = 2000
"""A rollout that has not ended after so many moves counts what it has earned so far."""
MAX_STATES = 2**24
Shown = tuple[np.ndarray, np.ndarray, np.ndarray]
"""For each state: the observation, the legal actions and the number of the seat to act."""


class NotSearchable(ArenaError):
    """A game has no model."""

    @classmethod
    def because(cls, spec: GameSpec, reason: str) -> "NotSearchable":
        return cls(f"{spec.name} cannot be searched: {reason}.")


class Model(ABC):
    """A game's states as the items of a NumPy array. Index it to choose or repeat them.

    Example:
        >>> model = arena.make("connect-four").model()
        >>> after, rewards = model.step(model.start(1).repeat(7), range(7))
        >>> obs, legal, player = model.show(after)
    """

    spec: GameSpec
    pays_early: bool
    """Whether a seat may be paid before the end of a game."""
    retraces = False
    """Whether it can tell how a state came about."""
    state_bytes: int
    """The memory that one state takes, or a guess at it."""

    def start(self, count: int, seed: int = 0) -> np.ndarray:
        """Games that have just been dealt.

        Args:
            count: How many.
            seed: Of their cards.
        """
        return self.deal(new_streams(whole_number("count", count, 1, MAX_STATES), seed))

    def step(
        self, states: np.ndarray, actions: ArrayLike, seed: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """New states, each after its action; and the rewards, `[states, seats]`.

        Args:
            states: They stay as they are.
            actions: A legal one for each.
            seed: Of any chance that follows.
        """
        chosen = whole_numbers(actions)
        if chosen is None or len(chosen) != len(states):
            raise ArenaError(f"step needs {len(states)} whole numbers, an action for each state.")
        for row in np.flatnonzero(~allows(self.show(states, observe=False)[1], chosen))[:1]:
            action = self.spec.numbered(int(chosen[row]))
            raise IllegalAction(f"Action {action} is illegal in state {row}.")
        after = self.copy(states)
        return after, self.act(after, chosen, new_streams(len(states), seed))

    def sample(self, states: np.ndarray, count: int, seeds: ArrayLike) -> np.ndarray:
        """`[states, count]`: copies in which all that the seat to act does not know is new.

        Args:
            states: To be copied.
            count: The copies of each.
            seeds: A whole number for each state.
        """
        states, given = np.asarray(states), whole_numbers(seeds)
        if given is None or len(given) != len(states):
            raise ArenaError(f"sample needs {len(states)} whole numbers, a seed for each state.")
        drawn = self.copy(states.repeat(whole_number("count", count, 1, MAX_STATES)))
        self.resample(drawn, hashed(given[:, None], np.arange(count)).ravel())
        return drawn.reshape(len(states), count)

    @abstractmethod
    def copy(self, states: np.ndarray) -> np.ndarray:
        """States that share nothing with these.

        Args:
            states: To be copied.
        """

    @abstractmethod
    def show(self, states: np.ndarray, observe: bool = True) -> Shown:
        """The observations, the legal actions and the seats to act.

        Where a game is over, the seat is `OVER` and nothing is legal.

        Args:
            states: To be shown.
            observe: False saves time, and gives no observations.
        """

    # Search calls the rest, which check nothing and work in place. Their chance comes from
    # `streams`, a uint64 for each state, which changes wherever something is drawn.

    @abstractmethod
    def deal(self, streams: np.ndarray) -> np.ndarray:
        """A new game for each stream."""

    @abstractmethod
    def act(self, states: np.ndarray, actions: np.ndarray, streams: np.ndarray) -> np.ndarray:
        """Play a legal action in each. Gives the rewards, [states, seats]."""

    @abstractmethod
    def resample(self, states: np.ndarray, streams: np.ndarray) -> None:
        """Draw afresh all that the seat to act does not know."""

    @abstractmethod
    def roll_out(self, states: np.ndarray, streams: np.ndarray) -> np.ndarray:
        """[states, seats]: what uniformly random play earns from here on. The states stay."""

    def retrace(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An earlier state for each; and the moves since, [states, most], padded with -1."""
        raise NotImplementedError

    @abstractmethod
    def states_at(self, engine: Any, tables: np.ndarray) -> np.ndarray:
        """Copies of the true states of some of the game's `Tables`. No actor may get these."""


class StateTables:
    """The `TableAccess` of tables that are no more than these states."""

    def __init__(self, model: Model, states: np.ndarray) -> None:
        self.spec, self._model, self._states = model.spec, model, states

    def turn(self) -> Turn:
        obs, legal, player = self._model.show(self._states)
        rows, tables = np.arange(len(player)), cast(TableAccess, self)
        return Turn(tables, obs, legal, player, rows, rows, np.ones(len(rows), bool))

    def native(self, tables: np.ndarray) -> list[Any]:
        return list(self._states[tables])

    def model(self) -> Model:
        return self._model

    def sample_states(self, tables: np.ndarray, count: int, seeds: np.ndarray | None) -> np.ndarray:
        return self._model.sample(self._states, count, tables if seeds is None else seeds)


def new_streams(count: int, seed: int) -> np.ndarray:
    return stream(seed, "model").integers(2**64, size=count, dtype=np.uint64)

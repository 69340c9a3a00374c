"""A one-player game with finite states, as arrays: where each action leads, and what it pays.

A *pair* is a state with one of its actions, numbered `state * actions + action`. A *transition* is
a pair with one of its outcomes, numbered as the entries of the sparse matrix.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from arena.core.display import Displayed
from arena.core.errors import ArenaError
from arena.core.policy import Policy, ask
from arena.core.sampling import check_probabilities, normalise_rows
from arena.core.spec import GameSpec
from arena.games.game import Game, extras_of

MAX_CELLS = 2**27
"""Of all states' observations together."""
_NEGLIGIBLE = 1e-12  # a chance that a game still goes on


class NoModel(ArenaError):
    """The message is the reason alone, to be finished by whoever needed the model."""


class Grid(NamedTuple):
    """The states of a game that can be drawn on a map."""

    states: np.ndarray
    """[rows, columns]"""
    marks: np.ndarray
    """[rows, columns]: a letter for each special cell, or an empty text."""
    actions: tuple[str, ...]
    """A word for each. left, right, up and down are drawn as arrows."""
    caption: str = ""
    """Which of the states it shows, unless that is all of them."""


class Outcomes(NamedTuple):
    """A row for each way that a move can go. Those that agree but for their reward are merged."""

    state: np.ndarray
    action: np.ndarray
    following: np.ndarray
    chance: np.ndarray
    score: np.ndarray
    paid: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WorldModel(Displayed):
    """The last state absorbs. A game's final state is entered as any other, and leads there."""

    spec: GameSpec
    transitions: Any = field(repr=False)
    """Sparse, [pairs, states]."""
    paid: np.ndarray
    """[transitions]: what a learner earns."""
    scores: np.ndarray
    """[transitions]: the game's own reward."""
    start: np.ndarray
    """[states]: the chance that a game begins there."""
    obs: np.ndarray
    legal: np.ndarray
    over: np.ndarray
    """bool [states]: there is no further decision."""
    horizon: int
    """The moves after which a game is cut off."""
    locate: Callable[[np.ndarray], np.ndarray]
    """From rows of sound observations to their states."""
    grid: Grid | None = None
    feature_domain: str = "s"
    """The usual `over` of its features: sa where the next state hides what a move did."""

    @classmethod
    def of(
        cls, outcomes: Outcomes, over: np.ndarray, legal: np.ndarray, **rest: Any
    ) -> "WorldModel":
        """Whatever `outcomes` say of a state that is `over` is ignored."""
        states, actions = legal.shape
        going = ~over[outcomes.state] & (outcomes.chance > 0)
        state, action, following, chance, score, paid = (column[going] for column in outcomes)
        ended = np.flatnonzero(np.repeat(over, actions))
        pairs = np.append(state * actions + action, ended)
        cells = pairs * states + np.append(following, np.full(len(ended), states - 1))
        cells, merged = np.unique(cells, return_inverse=True)
        chances = np.bincount(merged, np.append(chance, np.ones(len(ended))))
        score, paid = (
            np.bincount(merged[: len(chance)], chance * reward, len(cells)) / chances
            for reward in (score, paid)
        )
        starts = np.searchsorted(cells, np.arange(states * actions + 1) * states)
        matrix = sparse.csr_array((chances, cells % states, starts), (states * actions, states))
        legal = legal | over[:, None]
        return cls(transitions=matrix, paid=paid, scores=score, over=over, legal=legal, **rest)

    @property
    def states(self) -> int:
        return len(self.legal)

    @property
    def actions(self) -> int:
        return self.legal.shape[1]

    @cached_property
    def pair(self) -> np.ndarray:
        """[transitions]"""
        return np.repeat(np.arange(self.legal.size), np.diff(self.transitions.indptr))

    @cached_property
    def rewards(self) -> np.ndarray:
        """[states, actions]: what a learner may expect."""
        return self.expected(self.paid)

    def index(self, obs: Any) -> Any:
        """The number of a state.

        Args:
            obs: Its observation; or a batch, for a number each.

        Example:
            >>> model = arena.world_model("gym:FrozenLake-v1")
            >>> int(model.index(model.obs[3]))
            3
        """
        given = np.asarray(obs)
        if self.obs.shape[1:] not in (given.shape, given.shape[1:]):
            raise ArenaError(
                f"{self.spec.name} has observations of shape {self.obs.shape[1:]}, not "
                f"{given.shape}."
            )
        rows = given.reshape(-1, self.obs[0].size)
        states = self.locate(rows)
        sound = (self.obs[states] == rows).all(axis=1) | (states == self.states - 1)
        for row in np.flatnonzero(~sound)[:1]:
            raise ArenaError(f"{rows[row].tolist()!r:.80} is no state of {self.spec.name}.")
        return states if given.ndim == self.obs.ndim else int(states[0])

    def transition(self, pairs: np.ndarray, following: np.ndarray) -> np.ndarray:
        """The number of each, or -1 where that pair cannot lead to that state."""
        wanted = pairs * self.states + following
        places = np.searchsorted(self._cells, wanted)
        return np.where(self._cells.take(places, mode="clip") == wanted, places, -1)

    def expected(self, by_transition: np.ndarray) -> np.ndarray:
        """[states, actions]"""
        weighted = self.transitions.data * by_transition
        return np.bincount(self.pair, weighted, self.legal.size).reshape(self.legal.shape)

    def flow(self, by_pair: np.ndarray) -> np.ndarray:
        """[transitions]: how often each occurs, if the pairs occur so often."""
        return by_pair.take(self.pair) * self.transitions.data

    def chain(self, flow: np.ndarray) -> Any:
        """Sparse, [states, states]: a number for each transition, summed over the actions."""
        starts = self.transitions.indptr[:: self.actions]
        return sparse.csr_array((flow, self.transitions.indices, starts), (self.states,) * 2)

    def discounted(self, flow: np.ndarray, discount: float) -> Callable[..., np.ndarray]:
        """Takes a start to each state's discounted visits; or with "T", rewards to values.

        `flow` is each transition's chance, given its state.
        """
        from scipy.sparse.linalg import splu  # which planning alone need not import

        return splu((sparse.eye_array(self.states) - discount * self.chain(flow)).T.tocsc()).solve

    def visits(self, flow: np.ndarray, start: np.ndarray) -> np.ndarray:
        """[states]: the decisions that a game has in each, until it ends or is cut off."""
        onward, here, total = self.chain(flow).T.tocsr(), start, np.zeros(self.states)
        for _ in range(self.horizon):
            here = here * ~self.over
            if here.sum() < _NEGLIGIBLE:
                break
            total += here
            here = onward @ here
        return total

    def counts(self, flow: np.ndarray, start: np.ndarray) -> np.ndarray:
        """[transitions]: how often such a game has each."""
        return self.visits(flow, start).take(self.pair // self.actions) * flow

    def score(self, policy: Any) -> float:
        """The exact mean of the game's own score, within its limit on moves.

        Args:
            policy: A policy, or its table `[states, actions]`.

        Example:
            >>> round(arena.world_model("gym:FrozenLake-v1").score(arena.load("random")), 3)
            0.014
        """
        return float(self.counts(self.flow(self.table(policy)), self.start) @ self.scores)

    def table(self, policy: Any) -> np.ndarray:
        """[states, actions]: a policy's probabilities. Such a table passes."""
        if isinstance(policy, Policy):
            seats = np.zeros(self.states - 1, np.int64)
            chances = ask(policy, self.obs[:-1], self.legal[:-1], seats)
            return normalise_rows(np.vstack([chances, self.legal[-1]]), self.legal)
        if isinstance(policy, str | os.PathLike):
            raise ArenaError(
                f"Give a policy, such as arena.load({str(policy)!r}, game), or a table."
            )
        check_probabilities(table := np.asarray(policy, float), self.legal, "The policy")
        return table

    @cached_property
    def _cells(self) -> np.ndarray:
        return self.pair * self.states + self.transitions.indices

    def _headline(self) -> str:
        return f"{self.spec.name}, {self.states:,} states and {self.actions:,} actions"


def required_model(game: Game, purpose: str, remedy: str = "") -> WorldModel:
    """`purpose` and `remedy` begin and end the error, for a game that has none."""
    try:
        if game.spec.seats > 1:
            raise NoModel("it has more than one seat")
        if (model := extras_of(game).world_model) is None:
            raise NoModel("its states are not listed")
        return model
    except NoModel as error:
        raise NoModel(
            f"{purpose} needs a world model, and {game.spec.name} has none: {error}. There is one "
            f"for maze, and for Gymnasium's FrozenLake, Taxi and CliffWalking. {remedy}".strip()
        ) from None


def optional_model(game: Game) -> WorldModel | None:
    try:
        return required_model(game, "")
    except NoModel:
        return None

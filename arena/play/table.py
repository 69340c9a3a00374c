"""One table, at which each move is made by name and remembered."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from arena.core.policy import Turn
from arena.core.ragged import actions_in
from arena.core.step import IDLE
from arena.envs.env import make
from arena.games.game import Game
from arena.play.moves import Move

View = dict[str, Any]


@dataclass
class DecisionPoint:
    seat: int
    obs: np.ndarray
    legal: np.ndarray
    view: View
    moves: list[Move]
    made: Move | None = None
    state: Any = None
    """For a search: an array with one state of the game's model, as the seat might think it is."""


class PlayTable:
    def __init__(
        self, game: Game, name_moves: Callable[[View, list[int]], list[Move]], seed: int = 0
    ) -> None:
        self.spec, self._name_moves = game.spec, name_moves
        self.env = make(game, 1, seed=seed)

    @property
    def over(self) -> bool:
        return bool(self.env.packed.player[0] == IDLE)

    @property
    def cut_off(self) -> bool:
        return bool(self.env.packed.truncated[0])

    @property
    def decision(self) -> DecisionPoint:
        """The one that is to be made."""
        return self.decisions[-1]

    def deal(self, number: int) -> None:
        self.env.reset([number])
        self._number = number
        self.decisions: list[DecisionPoint] = []
        self.payoffs = np.zeros(self.spec.seats)
        self._add_decision()

    def arrange(self, fields: Mapping[str, Any]) -> None:
        """Set fields of a compiled game's table, such as its cards."""
        self.env.arrange(fields)
        self.decisions.pop()
        self._add_decision()

    def view(self, seat: int) -> View:
        if self.over:
            return self.env.ending(0, seat)
        return self.decision.view if seat == self.decision.seat else self.env.view(0, seat)

    def turn(self) -> Turn:
        """The decision, as an actor is asked."""
        step, first = self.env.packed, len(own_decisions(self.decisions)) == 1
        place = np.zeros(1, np.int64)
        return Turn(
            self.env, step.obs, step.legal, step.player, place, step.game, np.array([first])
        )

    def play(self, move: Move) -> None:
        self.env.step([move.action], [move.amount] if self.spec.sized else None)
        self.decision.made = move
        step = self.env.packed
        self.payoffs += (step.rewards if step.scores is None else step.scores)[0]
        if not self.over:
            self._add_decision()

    def rewind(self, decisions: int) -> None:
        """Go back to where so many had been made, by playing the deal again."""
        earlier = self.decisions[:decisions]
        self.deal(self._number)
        for decision in earlier:
            self.play(cast(Move, decision.made))
        self.decisions[:decisions] = earlier

    def keep_state(self) -> None:
        """Give the decision its `state`."""
        self.decision.state = self.turn().sample_states(1, np.zeros(1, np.int64))[0]

    def close(self) -> None:
        self.env.close()

    def _add_decision(self) -> None:
        step = self.env.packed
        seat, legal = int(step.player[0]), step.legal[0]
        view = self.env.view(0, seat)
        moves = self._name_moves(view, actions_in(legal).tolist())
        self.decisions.append(DecisionPoint(seat, step.obs[0], legal, view, moves))


def own_decisions(decisions: Sequence[DecisionPoint]) -> list[DecisionPoint]:
    """The last one, after the earlier ones of the same seat."""
    return [decision for decision in decisions if decision.seat == decisions[-1].seat]

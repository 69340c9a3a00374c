"""One table, at which each move is made by name and remembered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from arena.core.policy import Turn
from arena.core.ragged import actions_in
from arena.core.retelling import Decisions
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
    action: int = -1
    """The one that was made; or for an amount that is off the menu, the closest on it."""
    state: Any = None
    """For a search: an array with one state of the game's model, as the seat might think it is."""


class MoveNames(Protocol):
    """What a table needs of a `GameUI`."""

    def moves(self, view: View, legal: list[int]) -> list[Move]: ...

    def nearest_action(self, decision: DecisionPoint) -> int: ...


class PlayTable:
    def __init__(self, game: Game, names: MoveNames, seed: int = 0) -> None:
        self.spec, self._names = game.spec, names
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

    def turn(self, afresh: bool = False) -> Turn:
        """The decision, as an actor is asked. One that comes `afresh` has made no earlier one."""
        step, own = self.env.packed, own_decisions(self.decisions)
        place, first = np.zeros(1, np.int64), np.array([afresh or len(own) == 1])
        previous = np.array([own[-2].action if len(own) > 1 else -1])
        return Turn(self.env, step.obs, step.legal, step.player, place, step.game, first, previous)

    def play(self, move: Move) -> None:
        self._step(move)
        self.decision.made = move
        self.decision.action = self._names.nearest_action(self.decision)
        if not self.over:
            self._add_decision()

    def rewind(self, decisions: int) -> None:
        """Go back to where so many had been made, by playing the deal again."""
        earlier = self.decisions[:decisions]
        self.deal(self._number)
        self.follow(earlier)

    def follow(self, decisions: Sequence[DecisionPoint]) -> None:
        """After the deal, make the moves that were made in the same deal."""
        made = [(replace(each), each.made) for each in decisions if each.made]
        for _, move in made:
            self._step(move)
        self.decisions = [decision for decision, _ in made]
        if not self.over:
            self._add_decision()

    def keep_state(self) -> None:
        """Give the decision its `state`."""
        self.decision.state = self.turn().sample_states(1, np.zeros(1, np.int64))[0]

    def close(self) -> None:
        self.env.close()

    def _step(self, move: Move) -> None:
        self.env.step([move.action], [move.amount] if self.spec.sized else None)
        step = self.env.packed
        self.payoffs += (step.rewards if step.scores is None else step.scores)[0]

    def _add_decision(self) -> None:
        step = self.env.packed
        seat, legal = int(step.player[0]), step.legal[0]
        view = self.env.view(0, seat)
        moves = self._names.moves(view, actions_in(legal).tolist())
        self.decisions.append(DecisionPoint(seat, step.obs[0], legal, view, moves))


def own_decisions(decisions: Sequence[DecisionPoint]) -> list[DecisionPoint]:
    """The last one, after the earlier ones of the same seat."""
    return [decision for decision in decisions if decision.seat == decisions[-1].seat]


def as_line(own: Sequence[DecisionPoint]) -> Decisions:
    """One seat's decisions, to be retold."""
    obs, legal = [each.obs for each in own], [each.legal for each in own]
    return Decisions.in_line(obs, legal, own[0].seat, [each.action for each in own[:-1]])

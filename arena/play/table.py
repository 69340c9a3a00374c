"""One table, at which each move is made by name and remembered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from arena.core.errors import ArenaError, IllegalAction
from arena.core.policy import Turn
from arena.core.ragged import actions_in
from arena.core.spec import GameSpec
from arena.core.step import IDLE, Step
from arena.envs.env import make
from arena.games.game import Game
from arena.play.moves import Move, tidied

View = dict[str, Any]


@dataclass
class DecisionPoint:
    seat: int
    obs: np.ndarray
    legal: np.ndarray
    view: View
    moves: list[Move]
    spec: GameSpec
    made: Move | None = None


class Notation(Protocol):
    """How a game's moves are named and read: the part of a `GameUI` that a table needs."""

    noun: str

    def moves(self, view: View, legal: list[int]) -> list[Move]: ...

    def read(self, text: str, decision: DecisionPoint) -> Move: ...

    def recall(self, text: str, decisions: Sequence[DecisionPoint]) -> Move | None: ...


class PlayTable:
    def __init__(self, game: Game, ui: Notation, seed: int = 0) -> None:
        self.spec, self.ui = game.spec, ui
        self.env = make(game, 1, seed=seed)

    @property
    def over(self) -> bool:
        return bool(self._step.player[0] == IDLE)

    @property
    def cut_off(self) -> bool:
        return bool(self._step.truncated[0])

    @property
    def _step(self) -> Step:
        return self.env.packed

    @property
    def decision(self) -> DecisionPoint:
        """The one that is to be made."""
        return self.decisions[-1]

    def deal(self, number: int) -> None:
        self.env.reset([number])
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
        step, first = self._step, len(own_decisions(self.decisions)) == 1
        place = np.zeros(1, np.int64)
        return Turn(
            self.env, step.obs, step.legal, step.player, place, step.game, np.array([first])
        )

    def read(self, text: str) -> Move:
        return self.ui.read(tidied(text), self.decision)

    def play(self, move: Move) -> None:
        self.env.step([move.action], [move.amount] if self.spec.sized else None)
        self.decision.made = move
        scores = self._step.scores
        self.payoffs += (self._step.rewards if scores is None else scores)[0]
        if not self.over:
            self._add_decision()

    def follow(self, history: Sequence[str]) -> None:
        """Make these moves, which must leave a decision to be made."""
        for text in history:
            count = len(self.decisions)
            try:
                if move := self.ui.recall(text, self.decisions):
                    self.play(move)
            except IllegalAction as error:
                raise ArenaError(f"Move {count} of the history is impossible. {error}") from None
            if self.over:
                raise ArenaError(
                    f"Move {count} of the history, {text!r:.40}, leaves nobody a decision: the "
                    f"{self.ui.noun} is over. End the history before it."
                )

    def close(self) -> None:
        self.env.close()

    def _add_decision(self) -> None:
        seat, legal = int(self._step.player[0]), self._step.legal[0]
        view = self.env.view(0, seat)
        moves = self.ui.moves(view, actions_in(legal).tolist())
        self.decisions.append(DecisionPoint(seat, self._step.obs[0], legal, view, moves, self.spec))


def own_decisions(decisions: Sequence[DecisionPoint]) -> list[DecisionPoint]:
    """The last one, after the earlier ones of the same seat."""
    return [decision for decision in decisions if decision.seat == decisions[-1].seat]

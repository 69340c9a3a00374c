"""A node of a solved spot on a real board, as arrays over all combinations."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from arena.core.errors import ArenaError
from arena.games.builtin.holdem.cards import NAMES
from arena.poker.ranges import COMBO_OF, COMBOS, SWAPPED_CARDS, facing, without
from arena.poker.solver.passes import RESPOND, Pass
from arena.poker.solver.range_game import RangeGame
from arena.poker.solver.runouts import Board
from arena.poker.solver.sizes import ANY_CARD, Move, read_line
from arena.poker.solver.tree import Node, follow


@dataclass(frozen=True, eq=False)
class Position:
    """An EV is in chips: what a hand takes from the pot, less what it has yet to put in.

    EVs and equities are NaN for a hand that is not in its range, or that meets none of the rival's.
    """

    game: RangeGame
    node: Node
    line: tuple[str, ...]
    cards: tuple[int, ...]
    reach: np.ndarray
    """[seats, combos]: each hand's weight, times its chance of making its moves so far."""
    board: Board
    """The one that was solved in place of the real one."""
    swapped: np.ndarray
    """What each real card is on that board."""
    street_root: Node
    street_reach: np.ndarray
    """At that root."""

    @classmethod
    def start(cls, game: RangeGame) -> "Position":
        board, root, weights = game.cfr.boards[0][0], game.root, game.weights
        return cls(game, root, (), board.cards, weights, board, SWAPPED_CARDS[0], root, weights)

    def after(self, line: str | list[str] | tuple[str, ...]) -> "Position":
        position, steps = self, read_line(line)
        for step, node in zip(steps, follow(self.node, steps)[1:], strict=True):
            is_move = isinstance(step, Move)
            position = position.after_move(node) if is_move else position.after_card(str(step))
        return position

    @property
    def pot(self) -> float:
        """With the bets that stand."""
        return float(self.game.pot + sum(self.node.spent) * self.game.chip)

    @property
    def stacks(self) -> list[float]:
        return [float(self.game.stack - spent * self.game.chip) for spent in self.node.spent]

    @property
    def chance(self) -> float:
        """That the solution makes the moves so far, if these cards come."""
        first, second = without(self.game.weights, self.cards)
        return float(self.reach[0] @ self._facing[0] / (first @ facing(second) or 1))

    @cached_property
    def strategy(self) -> np.ndarray:
        """[actions, combos]"""
        return self.game.cfr.strategy(self.node, self.board)[:, self._combos]

    @cached_property
    def shares(self) -> np.ndarray:
        """[seats, combos]: the chance that the seat holds each hand here, given both ranges."""
        joint = self.reach * self._facing
        return joint / (joint.sum(axis=1, keepdims=True).clip(1e-300))

    def ev(self, seat: int) -> np.ndarray:
        return self._ev(seat, self.node)

    def action_evs(self) -> np.ndarray:
        """[actions, combos], for the seat to act."""
        return np.array([self._ev(self.node.kind, child) for child in self.node.children])

    def best_values(self, seat: int) -> np.ndarray:
        """By combination, in pots: the counterfactual values of its best response from here on."""
        how, reach = Pass(seat, RESPOND), self._as_solved(self.street_reach[1 - seat])
        values = self.game.cfr.values_after(how, self.street_root, self.board, reach)
        return values[self._row(self.node), self._combos]

    def equity(self, seat: int) -> np.ndarray:
        shares = self.game.showdowns(seat, self.board, self._as_solved(self.reach[1 - seat]))
        return self._each(seat, shares).clip(0, 1)

    def _ev(self, seat: int, node: Node) -> np.ndarray:
        game, reach = self.game, self._as_solved(self.street_reach[1 - seat])
        values = game.values_after(seat, self.street_root, self.board, reach)[self._row(node)]
        return float(game.pot) * self._each(seat, values) + float(self.node.spent[seat] * game.chip)

    def _row(self, node: Node) -> int:
        return self.game.cfr.streets[node.street].places[node][1]

    def _each(self, seat: int, sums: np.ndarray) -> np.ndarray:
        """From sums over the rival's reach to means."""
        known = (without(self.game.weights[seat], self.cards) > 0) & (self._facing[seat] > 0)
        return sums[self._combos] / np.where(known, self._facing[seat], np.nan)

    @cached_property
    def _facing(self) -> np.ndarray:
        return np.array([facing(reach) for reach in self.reach[::-1]])

    @cached_property
    def _combos(self) -> np.ndarray:
        return COMBO_OF[*self.swapped[COMBOS].T]

    def _as_solved(self, weights: np.ndarray) -> np.ndarray:
        return weights[self._combos.argsort()]

    def after_move(self, child: Node) -> "Position":
        reach = self.reach.copy()
        reach[self.node.kind] *= self.strategy[self.node.children.index(child)]
        return replace(self, node=child, line=(*self.line, child.label), reach=reach)

    def after_card(self, name: str) -> "Position":
        if name == ANY_CARD:
            raise ArenaError(f"Name a card in place of {ANY_CARD}, which is for locks.")
        if (card := NAMES.index(name)) in self.cards:
            raise ArenaError(f"The {name} is on the board already, and the deck has one.")
        board, swap = self.board.after(self.swapped[card])
        line, cards, reach = (*self.line, name), (*self.cards, card), without(self.reach, (card,))
        swapped, (root,) = SWAPPED_CARDS[swap][self.swapped], self.node.children
        return Position(self.game, root, line, cards, reach, board, swapped, root, reach)

"""Locks: the parts of a strategy that a user has fixed."""

from dataclasses import dataclass

import numpy as np

from arena.core.errors import ArenaError
from arena.games.builtin.holdem.cards import NAMES
from arena.poker.ranges import COMBO_NAMES, COMBOS, read_range
from arena.poker.solver.runouts import Board
from arena.poker.solver.sizes import ANY_CARD, Move, read_line
from arena.poker.solver.spot import Lock, Spot, fraction, percent
from arena.poker.solver.tree import Node, follow

_REST = "rest"


@dataclass(frozen=True)
class NodeLock:
    node: Node
    cards: dict[int, int]
    """By their place on the board: those that must have come."""
    chances: np.ndarray
    """[actions, combos]. What a hand's chances lack of 1 is left to the solver."""

    def holds_on(self, board: Board) -> bool:
        return all(board.cards[place] == card for place, card in self.cards.items())


def read_locks(spot: Spot, root: Node, weights: np.ndarray) -> list[NodeLock]:
    """Those that name more cards come later, and so hold where several fit."""
    locks: list[NodeLock] = []
    for lock in spot.locks:
        try:
            new = _read(lock, spot.cards, root, weights)
            if any(old.node is new.node and old.cards == new.cards for old in locks):
                raise ArenaError("It has a lock already. Put all its moves in one strategy.")
            locks.append(new)
        except ArenaError as error:
            raise ArenaError(f"Cannot lock the node {lock.node!r:.80}. {error}") from None
    return sorted(locks, key=lambda lock: len(lock.cards))


def _read(lock: Lock, board: tuple[int, ...], root: Node, weights: np.ndarray) -> NodeLock:
    node = follow(root, steps := read_line(lock.node))[-1]
    if not node.decides:
        raise ArenaError("No seat is to act there. Name the next card, or * for any.")
    dealt = enumerate((step for step in steps if isinstance(step, str)), len(board))
    cards = {place: NAMES.index(name) for place, name in dealt if name != ANY_CARD}
    if len({*board, *cards.values()}) < len(board) + len(cards):
        raise ArenaError("It has a card twice, and the deck has one.")
    chances, rest = np.zeros((len(node.children), len(COMBOS))), set()
    for said, hands in lock.strategy.items():
        if len(moves := read_line(said)) != 1 or not isinstance(moves[0], Move):
            raise ArenaError(f"The key {said!r:.40} of its strategy is not one move.")
        action = node.children.index(node.child(moves[0]))
        if hands.strip().lower() == _REST:
            rest.add(action)
        elif share := percent(hands):
            chances[action] += fraction(share)
        else:
            chances[action] += read_range(hands, f"the hands that {said}")
    total = chances.sum(axis=0)
    for combo in np.flatnonzero((total > 1 + 1e-6) & (weights[node.kind] > 0))[:1]:
        raise ArenaError(f"The chances of {COMBO_NAMES[combo]} add up to {total[combo]:.0%}.")
    chances[list(rest)] += np.maximum(0, 1 - total) / max(1, len(rest))
    return NodeLock(node, cards, chances)

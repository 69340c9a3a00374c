"""The boards that can come, and the hands that each leaves.

Where renaming suits changes neither the board nor the ranges, the cards that it exchanges lead to
the same game. Only one of them is solved: that is suit isomorphism.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from arena.core.code.kernels import kernel
from arena.games.builtin.holdem.cards import BITS, strength
from arena.poker.ranges import COMBO_BITS, SWAPPED_CARDS, SWAPPED_COMBOS

RIVER_CARDS = 5


@dataclass(eq=False)
class Board:
    cards: tuple[int, ...]
    place: int
    """Among the boards of its street."""
    swaps: np.ndarray
    """The renamings of the suits that change nothing so far, as rows of `SWAPPED_CARDS`."""
    combos: list[np.ndarray]
    """By seat: the hands of its range that the board leaves. On the river, the weakest is first."""
    strengths: list[np.ndarray]
    """Of those hands. Before the river they are all 0."""
    parent: "Board | None"
    copies: int
    """For how many of the cards that can come it stands."""
    children: list["Board"] = field(default_factory=list)

    @property
    def street(self) -> int:
        """Counted from the first that is solved."""
        return self.parent.street + 1 if self.parent else 0

    def after(self, card: int) -> tuple["Board", int]:
        """The board that stands for this next card, and the renaming that turns it into that."""
        swap = self.swaps[SWAPPED_CARDS[self.swaps, card].argmin()]
        dealt = SWAPPED_CARDS[swap, card]
        return next(child for child in self.children if child.cards[-1] == dealt), int(swap)

    def places(self, seat: int) -> np.ndarray:
        """By combination: its place among the seat's hands, or -1."""
        places = np.full(len(COMBO_BITS), -1)
        places[self.combos[seat]] = np.arange(len(self.combos[seat]))
        return places

    @cached_property
    def twins(self) -> list[np.ndarray]:
        """By seat, [swaps, hands]: the places of the hands that each is as good as, in order."""
        return [
            np.sort(self.places(seat)[SWAPPED_COMBOS[self.swaps][:, combos]], axis=0)
            for seat, combos in enumerate(self.combos)
        ]


def harmless_swaps(board: tuple[int, ...], weights: np.ndarray, cards: list[int]) -> np.ndarray:
    """Those that keep the board, each row of weights by combination, and each of the `cards`."""
    keeps = (np.sort(SWAPPED_CARDS[:, board]) == sorted(board)).all(axis=1)
    keeps &= (SWAPPED_CARDS[:, cards] == cards).all(axis=1)
    swaps = np.flatnonzero(keeps)  # one at a time, since many locks make many rows
    return swaps[[np.array_equal(weights[:, SWAPPED_COMBOS[swap]], weights) for swap in swaps]]


def runouts(cards: tuple[int, ...], weights: np.ndarray, swaps: np.ndarray) -> list[list[Board]]:
    """By street, from the one board that is known."""
    combos = [np.flatnonzero(each) for each in weights]
    streets = [
        [Board(cards, 0, swaps, *hands_left(cards, combos, len(cards) == RIVER_CARDS), None, 1)]
    ]
    for _ in range(len(cards), RIVER_CARDS):
        boards: list[Board] = []
        for parent in streets[-1]:
            copies = np.bincount(np.delete(SWAPPED_CARDS[parent.swaps].min(axis=0), parent.cards))
            for card in np.flatnonzero(copies).tolist():
                cards, swaps = (*parent.cards, card), parent.swaps
                swaps = swaps[SWAPPED_CARDS[swaps, card] == card]
                hands = hands_left(cards, combos, len(cards) == RIVER_CARDS)
                boards.append(Board(cards, len(boards), swaps, *hands, parent, int(copies[card])))
                parent.children.append(boards[-1])
        streets.append(boards)
    return streets


def hands_left(cards: tuple[int, ...], combos: list[np.ndarray], shown: bool) -> tuple[list, list]:
    """A board's `combos` and `strengths`. They are `shown` down if no card is to come."""
    board, kept, strengths = int(BITS[list(cards)].sum()), [], []
    for own in combos:
        own = own[COMBO_BITS[own] & board == 0]
        ranks = _strengths(COMBO_BITS[own] | board) if shown else np.zeros(len(own), np.int32)
        order = ranks.argsort(kind="stable")
        kept.append(own[order].astype(np.int16))
        strengths.append(ranks[order])
    return kept, strengths


@kernel
def _strengths(hands: np.ndarray) -> np.ndarray:
    strengths = np.empty(len(hands), np.int32)
    for at in range(len(hands)):
        strengths[at] = strength(hands[at])
    return strengths

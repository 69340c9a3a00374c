"""What a seat observes, and the features of a move. The seats are counted on from its own."""

from functools import cache
from typing import Any

import numpy as np

from arena.games.builtin.doudizhu.moves import (
    BLACK,
    CARDS,
    COUNTS,
    DECK,
    KIND,
    KINDS,
    MAIN,
    PASS,
    RANKS,
    count_of,
)
from arena.games.engines.compiled.rules import Table

SEATS, RECENT, MOST_HELD = 3, 9, 20
PILE = 54  # bytes for a set of cards: whether it has a first, second, ... of each rank
_LATEST = 2  # moves that are shown as piles. Older ones have a count for each rank.
HAND = SEATS
UNSEEN = HAND + PILE
PLAYED = UNSEEN + PILE
LEFT = PLAYED + SEATS * PILE
LATEST = LEFT + (SEATS - 1) * MOST_HELD
OLDER = LATEST + _LATEST * PILE
LEADS = OLDER + (RECENT - _LATEST) * len(RANKS)
DOUBLINGS = LEADS + 1
WIDTH = DOUBLINGS + 1

_COPIES = np.array([count_of(DECK, rank) for rank in range(len(RANKS))], np.int8)
_FIRST = _COPIES.cumsum(dtype=np.int8) - _COPIES  # of each rank in a pile
# A move's neighbours: the cards that it leaves of its main rank, and those that could form a chain.
_NEAR_RANK = np.array([0, 0, 0, -1, -1, -2, -3, -4, 1, 1, 2, 3, 4], np.int8)
_NEAR_COPY = np.array([0, 1, 2, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0], np.int8)


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    obs[seat], unseen = 1, DECK - table.hand[seat]
    _show(table.hand[seat], obs, HAND)
    for step in range(SEATS):
        other = (seat + step) % SEATS
        unseen -= table.played[other]
        _show(table.played[other], obs, PLAYED + step * PILE)
        for card in range(table.left[other] if step else 0):
            obs[LEFT + (step - 1) * MOST_HELD + card] = 1
    _show(unseen, obs, UNSEEN)
    for age in range(RECENT):
        cards = CARDS[table.recent[age]]
        if age < _LATEST:
            _show(cards, obs, LATEST + age * PILE)
        else:
            for rank in range(len(RANKS) if cards else 0):
                obs[OLDER + (age - _LATEST) * len(RANKS) + rank] = count_of(cards, rank)
    obs[LEADS] = table.recent[0] == PASS and table.recent[1] == PASS
    obs[DOUBLINGS] = table.doublings


def _show(cards: int, obs: np.ndarray, start: int) -> None:
    for rank in range(BLACK if cards else 0):
        for copy in range(4):
            obs[start + 4 * rank + copy] = count_of(cards, rank) > copy
    for joker in range(2):
        obs[start + 4 * BLACK + joker] = count_of(cards, BLACK + joker)


def cards_at(obs: np.ndarray, start: int) -> int:
    """From a pile."""
    cards: Any = 0
    for place in range(PILE):
        cards += np.int64(obs[start + place]) << 4 * (place // 4 + (place == PILE - 1))
    return cards


def move_features() -> np.ndarray:
    """Each move's cards as a pile, its kind, and its lowest main rank."""
    plain = (COUNTS[:, :BLACK, None] > np.arange(4)).reshape(len(COUNTS), -1)
    ranked = (MAIN[:, None] == np.arange(len(RANKS))) & (COUNTS.any(axis=1, keepdims=True))
    kinds = KIND[:, None] == np.arange(len(KINDS))
    return np.hstack([plain, COUNTS[:, BLACK:] > 0, kinds, ranked])


@cache
def move_inputs() -> np.ndarray:
    """For each move: the pile that it leaves, the unseen ranks that top it, and its neighbours."""
    counts, main, ranks = (
        COUNTS.astype(np.int8),
        MAIN[:, None],
        np.arange(len(RANKS), dtype=np.int8),
    )
    rank_at = ranks.repeat(_COPIES)
    copy_at = np.arange(PILE, dtype=np.int8) - _FIRST[rank_at]
    left = _place(HAND, rank_at, copy_at + counts[:, rank_at])
    width = np.take_along_axis(counts, main, axis=1)  # of a pass, 0
    above = np.where(ranks > main, _place(UNSEEN, ranks, width - 1), -1)
    near = (main + _NEAR_RANK).clip(0, len(RANKS) - 1)
    around = _place(HAND, near, _NEAR_COPY + np.take_along_axis(counts, near, axis=1))
    return np.hstack([left, above, np.where((near == main + _NEAR_RANK) & (width > 0), around, -1)])


def _place(start: int, rank: np.ndarray, copy: np.ndarray) -> np.ndarray:
    """In a pile: of the flag for a rank's first, second, ... card. -1 where the deck has none."""
    return np.where((copy >= 0) & (copy < _COPIES[rank]), start + _FIRST[rank] + copy, -1)

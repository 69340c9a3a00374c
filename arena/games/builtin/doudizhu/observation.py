"""What a seat observes, and the features of a move. The seats are counted on from its own."""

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

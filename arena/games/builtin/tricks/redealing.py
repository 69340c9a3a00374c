"""Dealing the other three hands again, so that no seat gets a card that it is known to lack."""

import math

import numpy as np

from arena.games.builtin.tricks.play import CARDS, SEATS
from arena.games.engines.compiled.cards import shuffle
from arena.games.engines.compiled.chance import Chance, draw
from arena.games.engines.compiled.rules import Table

_OTHERS, _STEPS = SEATS - 1, 2**30
_INVERSE_FACTORIALS = np.array([1 / math.factorial(count) for count in range(CARDS)])


def redeal(table: Table, seat: int, lacks: np.ndarray, chance: Chance) -> None:
    """All deals that fit are equally likely. `lacks` is by seat, as in the table."""
    unseen, count = np.zeros(CARDS, np.int64), 0
    # A card's kind has a bit for each of the other seats that may hold it.
    kind, of_kind = np.zeros(CARDS, np.int64), np.zeros(2**_OTHERS, np.int64)
    room = np.zeros(_OTHERS, np.int64)
    for card in range(CARDS):
        held = 0
        for at in range(_OTHERS):
            other = (seat + 1 + at) % SEATS
            kind[card] |= (~lacks[other] >> card & 1) << at
            held += table.hand[other, card]
            room[at] += table.hand[other, card]
            table.hand[other, card] = 0
        unseen[count], count = card, count + held
        of_kind[kind[card]] += held
    shares = _draw_shares(of_kind, room, chance)
    shuffle(chance, unseen, count)
    for card in unseen[:count]:
        at = 0
        while not shares[kind[card], at]:
            at += 1
        shares[kind[card], at] -= 1
        table.hand[(seat + 1 + at) % SEATS, card] = 1


def _draw_shares(of_kind: np.ndarray, room: np.ndarray, chance: Chance) -> np.ndarray:
    """[kinds, others]: how many cards of each kind each gets.

    The splits of the three kinds that two seats may hold fix all the rest. Each choice of those
    counts by the number of deals that have it.
    """
    splits = (of_kind[0b011] + 1) * (of_kind[0b101] + 1) * (of_kind[0b110] + 1)
    shares, totals = np.zeros((2**_OTHERS, _OTHERS), np.int64), np.zeros(splits + 1)
    for split in range(splits):
        totals[split + 1] = totals[split] + _share_out(of_kind, room, split, shares)
    drawn, split = totals[splits] * draw(chance, _STEPS) / _STEPS, 0
    while totals[split + 1] <= drawn:
        split += 1
    _share_out(of_kind, room, split, shares)
    return shares


def _share_out(of_kind: np.ndarray, room: np.ndarray, split: int, shares: np.ndarray) -> float:
    """Fill in the shares of the split with this number. Gives its deals, up to a common factor."""
    deals = 1.0
    for first, second in ((0, 1), (0, 2), (1, 2)):
        kind = 1 << first | 1 << second
        split, taken = divmod(split, of_kind[kind] + 1)
        shares[kind, first], shares[kind, second] = taken, of_kind[kind] - taken
        deals *= _INVERSE_FACTORIALS[taken] * _INVERSE_FACTORIALS[of_kind[kind] - taken]
    for at in range(_OTHERS):
        shares[1 << at, at] = of_kind[1 << at]
        free = room[at]
        for kind in range(0b111):
            free -= shares[kind, at]
        shares[0b111, at] = free
        deals *= _INVERSE_FACTORIALS[free] if free >= 0 else 0.0
    return deals

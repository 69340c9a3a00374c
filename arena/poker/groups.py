"""Many deals of hold'em at one table: each has its own cards, and all share the betting."""

from typing import NamedTuple

import numpy as np

from arena.core.code.kernels import NO_ALLOCATION, kernel
from arena.core.step import OVER
from arena.games.builtin.holdem.betting import ROUNDS, settle
from arena.games.builtin.holdem.cards import bit_of, strength
from arena.games.builtin.holdem.table import MAX_SEATS
from arena.games.engines.compiled.chance import Chance, draw
from arena.games.engines.compiled.rules import Table
from arena.poker.buckets import Buckets, buckets, row_of
from arena.poker.ranges import CLASS_OF, COMBO_OF, SWAPPED_COMBOS

_DEALS_A_BOARD = 16  # finding a board's buckets takes longer than all the rest of a deal


class Deals(NamedTuple):
    buckets: Buckets
    standings: np.ndarray
    """[seats, deals]: a bit for each seat that ties with it, and above them each that beats it."""
    payoffs: np.ndarray
    """By standing, at the present showdown. They are NaN until they are needed."""
    met: np.ndarray
    """The standings that have a payoff."""
    boards: np.ndarray
    """[rounds, 2]: the present board's row in `buckets`, and its swap of suits."""
    strengths: np.ndarray

    @classmethod
    def of(cls, seats: int, group: int) -> "Deals":
        return cls(
            buckets(),
            np.zeros((seats, group), np.uint32),
            np.full(1 << MAX_SEATS + seats, np.nan, np.float32),
            np.zeros(3**seats, np.uint32),
            np.zeros((len(ROUNDS), 2), np.int64),
            np.zeros(seats, np.int64),
        )


def deal_group(deals: Deals, deck: np.ndarray, chance: Chance, held: np.ndarray) -> None:
    """`held` gets the buckets: [seats * rounds, deals]."""
    seats, shared = len(deals.strengths), 0
    for deal in range(held.shape[1]):
        for place in range(5 * (deal % _DEALS_A_BOARD > 0), 5 + 2 * seats):
            other = place + draw(chance, 52 - place)
            deck[place], deck[other] = deck[other], deck[place]
        if not deal % _DEALS_A_BOARD:
            shared = bit_of(deck[0]) | bit_of(deck[1])
            for round_ in range(1, len(ROUNDS)):
                shared |= bit_of(deck[1 + round_])
                deals.boards[round_, 0], deals.boards[round_, 1] = row_of(
                    deals.buckets.boards, shared
                )
        for seat in range(seats):
            first, second = deck[5 + 2 * seat], deck[6 + 2 * seat]
            combo = COMBO_OF[first, second]
            deals.strengths[seat] = strength(shared | bit_of(first) | bit_of(second))
            held[seat * len(ROUNDS), deal] = CLASS_OF[combo]
            for round_ in range(1, len(ROUNDS)):
                row, swap = deals.boards[round_, 0], deals.boards[round_, 1]
                held[seat * len(ROUNDS) + round_, deal] = deals.buckets.table[
                    row, SWAPPED_COMBOS[swap, combo]
                ]
        for seat in range(seats):
            standing = 0
            for other in range(seats):
                gap = deals.strengths[other] - deals.strengths[seat]
                standing |= ((gap > 0) << MAX_SEATS | (gap == 0)) << other
            deals.standings[seat, deal] = standing


def pay_group(
    deals: Deals, table: Table, seat: int, visits: np.ndarray, values: np.ndarray
) -> bool:
    """Whether the hand is over for the seat. If so, each visit gets its payoff."""
    if table.live >> seat & 1 and table.player != OVER:
        return False
    kept = table.stack[seat] - table.bought[seat]
    if not (table.live >> seat & 1 and table.live & (table.live - 1)):
        _fill(visits, values, kept + table.won[seat])
        return True
    standings, live, met = deals.standings[seat], table.live << MAX_SEATS | table.live, 0
    for visit in visits:
        standing = np.uint32(standings[visit.deal] & live)
        if np.isnan(deals.payoffs[standing]):
            for other in range(table.seats):
                table.strength[other] = (standing >> other & 1) + 2 * (
                    standing >> MAX_SEATS + other & 1
                )
                table.won[other] = 0
            settle(table)
            deals.payoffs[standing], deals.met[met], met = kept + table.won[seat], standing, met + 1
        values[visit.slot] = deals.payoffs[standing]
    for standing in deals.met[:met]:
        deals.payoffs[standing] = np.nan
    return True


@kernel(forceinline=True, **NO_ALLOCATION)
def _fill(visits: np.ndarray, values: np.ndarray, payoff: int) -> None:
    for visit in visits:
        values[visit.slot] = payoff

"""What a seat sees, as numbers for a network. The manual's page on hold'em lists the parts."""

import math
from collections.abc import Sequence

import numpy as np

from arena.games.builtin.holdem import betting, cards
from arena.games.builtin.holdem.cards import (
    BEST_STRAIGHT,
    COMPLETING,
    COUNT,
    TOP,
    in_suit,
    ranks_of,
)
from arena.games.builtin.holdem.table import LAPS, board, board_cards, hole, hole_cards
from arena.games.engines.compiled.rules import Table

# Where each part starts.
HIGH, LOW, SUITED, POCKET_PAIR, BOARD = 0, 13, 26, 27, 28
CLASS, BEATS_BOARD, PAIR_RANK, KICKER, OVERCARDS = 80, 89, 90, 94, 95
BACKDOOR, FLUSH_DRAW, FLUSH_HEIGHT, STRAIGHT_DRAW = 96, 97, 98, 99
BOARD_PAIRS, BOARD_SUITED, BOARD_RUN = 101, 104, 107
ROUND, POT, TO_CALL, POT_ODDS, DEPTH, RAISES, RIVALS, LAST = 109, 113, 114, 115, 116, 117, 118, 119
POSITION = 120
# And within the part of each seat:
LIVE, STACK, BET, STAKE, TURNS = range(5)
SEAT_LENGTH = TURNS + LAPS * len(betting.ROUNDS)
_USUAL_STACK = 100  # big blinds


def length(seats: int) -> int:
    return POSITION + seats * (1 + SEAT_LENGTH)


def part_of(seats: int, place: int) -> int:
    """Where the part starts of the seat that is `place` to the observer's left."""
    return POSITION + seats + place * SEAT_LENGTH


def chips_of(amounts: np.ndarray, big_blind: int) -> np.ndarray:
    """From the form in which an observation has them."""
    return np.rint(np.square(amounts, dtype=float) * _USUAL_STACK * big_blind)


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    _note_hole(hole_cards(table, seat), obs)
    if table.round:
        own, shared = hole(table, seat), board(table)
        _note_board(own, shared, board_cards(table), obs)
        _note_made_hand(own, shared, betting.board_size(table), obs)
        _note_draws(own, shared, betting.last_round(table) - table.round, obs)
    observe_betting(table, seat, obs)


def observe_betting(table: Table, seat: int, obs: np.ndarray) -> None:
    """The parts from `ROUND` on, which show no card."""
    _note_chips(table, seat, obs)
    for at in range(min(table.moves, len(table.log_seat))):  # in any order
        part = part_of(table.seats, _place(table, seat, table.log_seat[at]))
        obs[part + TURNS + table.log_turn[at]] += table.log_size[at]


def cards_in(obs: np.ndarray) -> tuple[int, int, int]:
    """Two hole cards, and a board as a set, that look as the seat's own do."""
    high = low = shared = 0
    for rank in range(13):
        high, low = high + rank * int(obs[HIGH + rank]), low + rank * int(obs[LOW + rank])
    for place in range(52):
        if obs[BOARD + place]:
            shared |= cards.bit_of(4 * (place % 13) + place // 13)
    return 4 * high, 4 * low + (obs[SUITED] == 0), shared


def _place(table: Table, seat: int, other: int) -> int:
    return other - seat + table.seats * (other < seat)


def _note_hole(own: Sequence[int], obs: np.ndarray) -> None:
    high, low = max(own[0], own[1]), min(own[0], own[1])
    obs[HIGH + (high >> 2)] = obs[LOW + (low >> 2)] = 1
    obs[SUITED], obs[POCKET_PAIR] = high & 3 == low & 3, high >> 2 == low >> 2


def _note_board(own: int, shared: int, cards_on_board: Sequence[int], obs: np.ndarray) -> None:
    """The suits are put in order of the seat's own cards, and then of the board's."""
    keys = (
        _suit_key(own, shared, 0),
        _suit_key(own, shared, 1),
        _suit_key(own, shared, 2),
        _suit_key(own, shared, 3),
    )
    for card in cards_on_board:
        key = _suit_key(own, shared, card & 3)
        order = (keys[0] > key) + (keys[1] > key) + (keys[2] > key) + (keys[3] > key)
        obs[BOARD + 13 * order + (card >> 2)] = 1


def _suit_key(own: int, shared: int, suit: int) -> int:
    return in_suit(own, suit) << 15 | in_suit(shared, suit) << 2 | suit


def _note_made_hand(own: int, shared: int, board_size: int, obs: np.ndarray) -> None:
    made, boards = cards.class_of(own | shared), cards.class_of(shared)
    obs[CLASS + made] = 1
    obs[BEATS_BOARD] = made > boards
    repeats = COUNT[ranks_of(shared)] < board_size
    obs[BOARD_PAIRS + (boards > cards.PAIR) + (boards > cards.TWO_PAIR)] = repeats
    mine, theirs = ranks_of(own), ranks_of(shared)
    paired = mine if COUNT[mine] == 1 else mine & theirs
    if paired:  # an overpair, top pair, second pair, or lower
        obs[PAIR_RANK + min(3, COUNT[theirs >> TOP[paired] + 1] + (theirs >> TOP[paired] > 0))] = 1
    obs[KICKER] = (1 + TOP[mine & ~paired]) / 13
    obs[OVERCARDS] = COUNT[mine >> TOP[theirs] + 1] / 2


def _note_draws(own: int, shared: int, to_come: int, obs: np.ndarray) -> None:
    """Arithmetic in place of `if`: the processor cannot predict the cards."""
    most = draws = backdoors = 0
    height = 0.0
    for suit in range(4):
        mine, theirs = in_suit(own, suit), in_suit(shared, suit)
        most, missing = max(most, COUNT[theirs]), 5 - COUNT[mine | theirs]
        alive = (mine > 0) & (missing <= to_come)
        draws, backdoors = draws | alive & (missing == 1), backdoors | alive & (missing == 2)
        height = max(height, alive / (1 + COUNT[(cards.ALL_RANKS & ~theirs) >> TOP[mine] + 1]))
    obs[FLUSH_DRAW], obs[BACKDOOR], obs[FLUSH_HEIGHT] = draws, backdoors, height
    obs[BOARD_SUITED + (most > 2) + (most > 3)] = most > 1
    ranks, theirs = ranks_of(own | shared), ranks_of(shared)
    obs[BOARD_RUN + (cards.LONGEST_RUN[theirs] > 3)] = cards.LONGEST_RUN[theirs] > 2
    outs = COUNT[COMPLETING[ranks] & ~COMPLETING[theirs]]
    drawing = (outs > 0) & (to_come > 0) & (BEST_STRAIGHT[ranks] == 0)
    obs[STRAIGHT_DRAW + (outs > 1)] = drawing


def _note_chips(table: Table, seat: int, obs: np.ndarray) -> None:
    """Amounts are square roots, so that a blind and a stack both register."""
    scale, owed = 1 / (_USUAL_STACK * table.big_blind), betting.owed(table, seat)
    reach, at_stake, rivals, behind = table.stake[seat] + owed, table.pot + owed, 0, 0
    for other in range(table.seats):
        part, live = part_of(table.seats, _place(table, seat, other)), table.live >> other & 1
        obs[part + LIVE] = live
        obs[part + STACK] = math.sqrt(table.stack[other] * scale)
        obs[part + BET] = math.sqrt(table.bet[other] * scale)
        obs[part + STAKE] = math.sqrt(table.stake[other] * scale)
        at_stake -= max(0, table.stake[other] - reach)
        rivals += live & (other != seat)
        behind += live & (other > seat)
    in_play = min(table.stack[seat], betting.rivals_reach(table, seat) - table.bet[seat])
    obs[ROUND + table.round] = 1
    obs[POT] = math.sqrt(table.pot * scale)
    obs[TO_CALL] = math.sqrt(owed * scale)
    obs[POT_ODDS] = owed / max(1, at_stake)
    obs[DEPTH] = table.pot / (table.pot + max(0, in_play - owed))
    obs[RAISES] = table.raises / 2
    obs[RIVALS] = math.sqrt(rivals) - 1
    obs[LAST] = behind == 0
    obs[POSITION + seat] = 1

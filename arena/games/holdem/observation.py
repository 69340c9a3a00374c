"""What a seat sees, as numbers for a network. The manual's page on hold'em lists the parts."""

import math

import numpy as np

from arena.games.compiled.rules import Table
from arena.games.holdem import betting, cards
from arena.games.holdem.cards import BEST_STRAIGHT, COMPLETING, COUNT, TOP, in_suit, ranks_of
from arena.games.holdem.table import FOLDED, LAPS, board, hole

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
CALLED = -1.0
_USUAL_STACK = 100  # big blinds


def length(seats: int) -> int:
    return POSITION + seats * (1 + SEAT_LENGTH)


def part_of(seats: int, place: int) -> int:
    """Where the part starts of the seat that is `place` to the observer's left."""
    return POSITION + seats + place * SEAT_LENGTH


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    own, shared = hole(table, seat), board(table)
    _note_cards(own, shared, obs)
    if table.round:
        _note_made_hand(own, shared, betting.board_size(table), obs)
        _note_draws(own, shared, table.round, obs)
    _note_chips(table, seat, obs)
    for move in range(max(0, table.moves - len(table.log_seat)), table.moves):
        at = move % len(table.log_seat)
        if table.log_amount[at] != FOLDED:
            part = part_of(table.seats, _place(table, seat, table.log_seat[at]))
            noted = math.sqrt(table.log_size[at]) if table.log_amount[at] else CALLED
            obs[part + TURNS + table.log_turn[at]] += noted


def _place(table: Table, seat: int, other: int) -> int:
    return other - seat + (table.seats if other < seat else 0)


def _note_cards(own: int, shared: int, obs: np.ndarray) -> None:
    """The suits are put in order of the seat's own cards, and then of the board's."""
    ranks = ranks_of(own)
    obs[HIGH + TOP[ranks]] = 1
    obs[LOW + TOP[ranks & -ranks]] = 1
    obs[POCKET_PAIR] = COUNT[ranks] == 1
    for suit in range(4):
        if COUNT[in_suit(own, suit)] == 2:
            obs[SUITED] = 1
        if in_suit(shared, suit):
            key, order = _suit_key(own, shared, suit), 0
            for other in range(4):
                order += _suit_key(own, shared, other) > key
            _mark(in_suit(shared, suit), BOARD + 13 * order, obs)


def _mark(ranks: int, start: int, obs: np.ndarray) -> None:
    for _ in range(COUNT[ranks]):
        obs[start + TOP[ranks & -ranks]] = 1
        ranks &= ranks - 1


def _suit_key(own: int, shared: int, suit: int) -> int:
    return in_suit(own, suit) << 15 | in_suit(shared, suit) << 2 | suit


def _note_made_hand(own: int, shared: int, board_cards: int, obs: np.ndarray) -> None:
    made = cards.strength(own | shared) >> cards.CLASS_SHIFT
    boards = cards.strength(shared) >> cards.CLASS_SHIFT
    obs[CLASS + made] = 1
    obs[BEATS_BOARD] = made > boards
    if COUNT[ranks_of(shared)] < board_cards:
        obs[BOARD_PAIRS + min(boards, cards.TRIPS) - cards.PAIR] = 1
    mine, theirs = ranks_of(own), ranks_of(shared)
    paired = mine if COUNT[mine] == 1 else mine & theirs
    if paired:  # an overpair, top pair, second pair, or lower
        obs[PAIR_RANK + min(3, COUNT[theirs >> TOP[paired] + 1] + (theirs >> TOP[paired] > 0))] = 1
    obs[KICKER] = (1 + TOP[mine & ~paired]) / 13
    obs[OVERCARDS] = COUNT[mine >> TOP[theirs] + 1] / 2


def _note_draws(own: int, shared: int, round_: int, obs: np.ndarray) -> None:
    most = 0
    for suit in range(4):
        mine, theirs = in_suit(own, suit), in_suit(shared, suit)
        most = max(most, COUNT[theirs])
        missing = 5 - COUNT[mine | theirs]
        if mine and missing <= betting.RIVER - round_:
            if missing > 0:
                obs[FLUSH_DRAW if missing == 1 else BACKDOOR] = 1
            higher = COUNT[(cards.ALL_RANKS & ~theirs) >> TOP[mine] + 1]
            obs[FLUSH_HEIGHT] = max(obs[FLUSH_HEIGHT], 1 / (1 + higher))
    if most > 1:
        obs[BOARD_SUITED + min(most, 4) - 2] = 1
    ranks, theirs = ranks_of(own | shared), ranks_of(shared)
    if cards.LONGEST_RUN[theirs] > 2:
        obs[BOARD_RUN + (cards.LONGEST_RUN[theirs] > 3)] = 1
    outs = COUNT[COMPLETING[ranks] & ~COMPLETING[theirs]]
    if outs and round_ < betting.RIVER and not BEST_STRAIGHT[ranks]:
        obs[STRAIGHT_DRAW + (outs > 1)] = 1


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

"""Hold'em's own opponents. Like any bot, they read the observation alone."""

import numpy as np

from arena.core.code.kernels import kernel
from arena.games.builtin.holdem import betting
from arena.games.builtin.holdem import observation as seen
from arena.games.builtin.holdem.cards import bit_of, strength
from arena.games.builtin.holdem.table import CALL, FIRST_RAISE, FOLD, LAPS
from arena.games.engines.compiled.rules import Table

_SAMPLES = 300
_VALUE_EDGE = 1.15  # times an even share of the pot
_BLUFFS, _SEMI_BLUFFS = 0.15, 0.5


def always_call(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    """In push or fold, the only way into a pot that nobody has entered is all-in."""
    weights[CALL if legal[CALL] else FIRST_RAISE] = 1


def always_raise(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    weights[_raise_or_call(blank, legal)] = 1


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    """Raise with a likely winner, call at the right price, and sometimes bluff a single rival."""
    rivals, raises = _opposition(blank.seats, obs)
    high, low, shared = seen.cards_in(obs)
    against_one = equity(bit_of(high) | bit_of(low), shared)
    if against_one ** (rivals + raises) > _VALUE_EDGE / (1 + rivals):
        weights[_raise_or_call(blank, legal)] = 1
    elif legal[FOLD]:
        has_odds = against_one ** (rivals + raises / 2) > obs[seen.POT_ODDS]
        weights[CALL if has_odds and legal[CALL] else FOLD] = 1
    else:
        drawing = obs[seen.FLUSH_DRAW] + obs[seen.STRAIGHT_DRAW + 1] > 0
        bluff = (_SEMI_BLUFFS if drawing else _BLUFFS) * (shared != 0 and rivals == 1)
        weights[CALL] = 1 - bluff
        weights[_raise_or_call(blank, legal)] += bluff


def _raise_or_call(blank: Table, legal: np.ndarray) -> int:
    """The largest raise up to the pot; else the smallest; else a call."""
    chosen = CALL
    for entry in range(blank.fractions + 1):
        if legal[FIRST_RAISE + entry] and (
            chosen == CALL or (entry < blank.fractions and blank.fraction[entry] <= 1)
        ):
            chosen = FIRST_RAISE + entry
    return chosen


def _opposition(seats: int, obs: np.ndarray) -> tuple[float, float]:
    """The rivals to expect at the showdown, and the raises that they have made.

    A rival who has not matched the price counts a quarter, and an earlier round's raise a half.
    """
    round_, price = obs[seen.ROUND : seen.ROUND + len(betting.ROUNDS)].argmax(), 0.0
    for place in range(seats):
        price = max(price, obs[seen.part_of(seats, place) + seen.BET])
    rivals = raises = 0.0
    for place in range(1, seats):
        part = seen.part_of(seats, place)
        if obs[part + seen.LIVE]:
            matched = obs[part + seen.BET] == price or obs[part + seen.STACK] == 0
            rivals += 1 if matched else 0.25
            for turn in range(LAPS * (round_ + 1)):
                if obs[part + seen.TURNS + turn] > 0:
                    raises += 1 if turn // LAPS == round_ else 0.5
    return max(1.0, rivals), raises


@kernel
def equity(own: int, shared: int) -> float:
    """The share of the pot against one random hand. The same cards always get the same samples."""
    deck, size = np.empty(52, np.int64), 0
    for card in range(52):
        deck[size] = 1 << (16 * (card & 3) + (card >> 2))
        size += not deck[size] & (own | shared)
    bits, won = np.uint64(own * 31 + shared), 0.0
    for _ in range(_SAMPLES):
        rival, board = 0, shared
        for place in range(size - 43):  # two cards for the rival, and the rest of the board
            # Knuth's MMIX generator
            bits = bits * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = place + (np.int64(bits >> np.uint64(32)) * (size - place) >> 32)
            deck[place], deck[other] = deck[other], deck[place]
            rival, board = (
                (rival | deck[place], board) if place < 2 else (rival, board | deck[place])
            )
        ours, theirs = strength(own | board), strength(rival | board)
        won += (ours > theirs) + (ours == theirs) / 2
    return won / _SAMPLES

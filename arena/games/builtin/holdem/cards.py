"""Cards, and the one evaluator of poker hands.

A card is `4 * rank + suit`. A *hand* is a set of cards in one number: 16 bits for each suit, with a
bit for each rank.
"""

import numpy as np

from arena.core.code.kernels import kernel

RANKS, SUITS = "23456789TJQKA", "cdhs"
NAMES = tuple(rank + suit for rank in RANKS for suit in SUITS)
CLASSES = (
    *("high card", "pair", "two pair", "three of a kind", "straight"),
    *("flush", "full house", "four of a kind", "straight flush"),
)
HIGH_CARD, PAIR, TWO_PAIR, TRIPS, STRAIGHT, FLUSH, FULL_HOUSE, QUADS, STRAIGHT_FLUSH = range(9)
ALL_RANKS = 2**13 - 1
CLASS_SHIFT, MADE_SHIFT = 26, 13

# These are indexed by a set of ranks.
_SETS = np.arange(ALL_RANKS + 1)
_RUNS = np.array([0b1_0000_0000_1111, *(0b11111 << low for low in range(9))])  # the wheel first
_IN_RUN = np.bitwise_count(_SETS[:, None] & _RUNS)
COUNT = np.bitwise_count(_SETS).astype(np.int8)
TOP = (np.frexp(_SETS)[1] - 1).astype(np.int8)
"""The highest rank, or -1."""
LONGEST_RUN = _IN_RUN.max(axis=1).astype(np.int8)
"""The most of them that one straight can use."""
BEST_STRAIGHT = ((_IN_RUN == 5) * np.arange(1, 11)).max(axis=1).astype(np.int8)
"""From 1 for the wheel to 10, or 0."""
COMPLETING = np.sum([(BEST_STRAIGHT[_SETS | 1 << rank] > 0) << rank for rank in range(13)], axis=0)
"""The ranks with which they make a straight."""


def bit_of(card: int) -> int:
    return 1 << (16 * (card & 3) + (card >> 2))


BITS = np.array([bit_of(card) for card in range(52)])


def in_suit(hand: int, suit: int) -> int:
    return (hand >> 16 * suit) & ALL_RANKS


def ranks_of(hand: int) -> int:
    return (hand | hand >> 16 | hand >> 32 | hand >> 48) & ALL_RANKS


@kernel
def _highest(ranks: int, count: int) -> int:
    for _ in range(COUNT[ranks] - count):
        ranks &= ranks - 1
    return ranks


@kernel
def _value(kind: int, made: int, kickers: int) -> int:
    return kind << CLASS_SHIFT | made << MADE_SHIFT | kickers


@kernel
def strength(hand: int) -> int:
    """The best five of up to seven cards: its class, the ranks that make it, and the kickers."""
    c, d, h, s = hand & ALL_RANKS, hand >> 16 & ALL_RANKS, hand >> 32 & ALL_RANKS, hand >> 48
    for suited in (c, d, h, s):
        if COUNT[suited] >= 5:  # which leaves too few cards for a full house or four of a kind
            if BEST_STRAIGHT[suited]:
                return _value(STRAIGHT_FLUSH, BEST_STRAIGHT[suited], 0)
            return _value(FLUSH, _highest(suited, 5), 0)
    once = c | d | h | s
    twice = (c & d) | (h & s) | ((c | d) & (h | s))
    thrice = (c & d & (h | s)) | (h & s & (c | d))
    four = c & d & h & s
    if four:
        return _value(QUADS, four, _highest(once ^ four, 1))
    if thrice and COUNT[twice] > 1:
        three = _highest(thrice, 1)
        return _value(FULL_HOUSE, three, _highest(twice ^ three, 1))
    if BEST_STRAIGHT[once]:
        return _value(STRAIGHT, BEST_STRAIGHT[once], 0)
    if thrice:
        return _value(TRIPS, thrice, _highest(once ^ thrice, 2))
    pairs = _highest(twice, 2)
    return _value(COUNT[pairs], pairs, _highest(once ^ pairs, 5 - 2 * COUNT[pairs]))


def class_of(hand: int) -> int:
    """Most hands have two pairs at most, and need no ranking."""
    c, d, h, s = in_suit(hand, 0), in_suit(hand, 1), in_suit(hand, 2), in_suit(hand, 3)
    flush = int(max(COUNT[c], COUNT[d], COUNT[h], COUNT[s]) >= 5)
    if flush | int(BEST_STRAIGHT[c | d | h | s]) | (c & d & (h | s)) | (h & s & (c | d)):
        return strength(hand) >> CLASS_SHIFT
    return min(TWO_PAIR, COUNT[(c & d) | (h & s) | ((c | d) & (h | s))])

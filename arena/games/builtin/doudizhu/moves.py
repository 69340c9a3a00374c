"""Every move, under RLCard's number, and the legal ones of a hand.

Suits do not count, so a set of cards is one integer with four bits for each rank's count. Playing
a move is then a subtraction.
"""

import zipfile
import zlib
from importlib.metadata import distribution

import numpy as np

from arena.core.errors import ArenaError

RANKS = "3456789TJQKA2BR"
"""From the lowest. B and R are the black and the red joker."""
TWO, BLACK, RED = range(12, 15)
ONES = 0x111_1111_1111_1111
DECK = 0x114_4444_4444_4444
KINDS = (
    *("solo", "pair", "trio", "trio with solo", "trio with pair", "chain", "chain of pairs"),
    *("airplane", "airplane with solos", "airplane with pairs", "four with solos"),
    *("four with pairs", "bomb", "rocket", "pass"),
)
BOMB, ROCKET, PASSING = range(12, 15)
# By kind: the cards of each main rank, the fewest and the most such ranks in a row, and for each
# of those ranks the kickers and their cards.
WIDTH, SHORTEST, LONGEST, KICKERS, KICKER_WIDTH = np.array(
    [
        (1, 2, 3, 3, 3, 1, 2, 3, 3, 3, 4, 4, 4),
        (1, 1, 1, 1, 1, 5, 3, 2, 2, 2, 1, 1, 1),
        (1, 1, 1, 1, 1, 12, 10, 6, 5, 4, 1, 1, 1),
        (0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 2, 2, 0),
        (0, 0, 0, 1, 2, 0, 0, 0, 1, 2, 1, 2, 0),
    ]
)
_FIRST_OF_KIND = 0, 15, 28, 41, 223, 379, 415, 467, 512, 22334, 25273, 26599, 27457, 27470, 27471
JOKERS, PASS = _FIRST_OF_KIND[-2:]
MOST_LEGAL = 519  # of the lead from 333444555666789TJQKA, by a search of the hands with airplanes
_CHECKSUM = 1851465266
_SLOTS = 2**17
_SPREAD = 0x2545_F491_4F6C_DD1D


def _names() -> tuple[str, ...]:
    """RLCard's order follows no rule, so it is read from that package, without importing it."""
    path = distribution("rlcard").locate_file("rlcard/games/doudizhu/jsondata.zip")
    names = zipfile.Path(str(path), "jsondata/action_space.txt").read_text().split()
    if zlib.crc32(" ".join(names).encode()) != _CHECKSUM:
        raise ArenaError("This RLCard numbers Dou Dizhu's moves otherwise. Install rlcard==1.2.0.")
    return tuple(names)


def _counts(names: tuple[str, ...]) -> np.ndarray:
    letters = np.array(names, "S20").view(np.uint8).reshape(len(names), -1)
    return np.stack([(letters == ord(rank)).sum(axis=1, dtype=np.uint8) for rank in RANKS], axis=1)


def _mains(counts: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each move's lowest main rank, and the number of them."""
    shaped, main = np.minimum(kinds, BOMB), np.zeros(len(kinds), np.int8)
    length = counts.sum(axis=1, dtype=int) // (WIDTH + KICKERS * KICKER_WIDTH)[shaped]
    held = (counts >= WIDTH[shaped, None]) @ (1 << np.arange(len(RANKS)))
    row = (1 << length) - 1
    for rank in range(len(RANKS))[::-1]:
        main[(held >> rank) & row == row] = rank
    return main, length.astype(np.int8)


def _index(cards: np.ndarray) -> np.ndarray:
    """An open hash table of the moves, by their cards."""
    index, waiting = np.full(_SLOTS, -1, np.int16), np.arange(len(cards))
    slots = (cards * _SPREAD >> 40) % _SLOTS
    while len(waiting):
        free = waiting[index[slots[waiting]] < 0]
        index[slots[free]] = free
        waiting = waiting[index[slots[waiting]] != waiting]
        slots[waiting] = (slots[waiting] + 1) % _SLOTS
    return index


NAMES = _names()
COUNTS = _counts(NAMES)
"""[moves, ranks]"""
CARDS = COUNTS @ (1 << 4 * np.arange(len(RANKS)))
SIZE = COUNTS.sum(axis=1, dtype=np.int8)
KIND = np.searchsorted(_FIRST_OF_KIND, np.arange(len(NAMES)), "right").astype(np.int8) - 1
MAIN, LENGTH = _mains(COUNTS, KIND)
_INDEX = _index(CARDS)


def count_of(cards: int, rank: int) -> int:
    return (cards >> 4 * rank) & 15


def move_of(cards: int) -> int:
    """-1 where they are no move."""
    slot = (cards * _SPREAD >> 40) & (_SLOTS - 1)
    while _INDEX[slot] >= 0 and CARDS[_INDEX[slot]] != cards:
        slot = (slot + 1) & (_SLOTS - 1)
    return np.int64(_INDEX[slot])  # type: ignore[return-value]


def holding(hand: int, width: int) -> int:
    """A count of 1 for each rank of which the hand has `width` or more."""
    return ((hand + (8 - width) * ONES) >> 3) & ONES


def run_of(start: int, length: int) -> int:
    """One card of each of these ranks."""
    return (ONES >> 4 * (15 - length)) << 4 * start


def list_moves(hand: int, rival: int, ids: np.ndarray) -> int:
    """Those that beat the move `rival`, or any after `PASS`. Gives their number."""
    count, leads = 0, rival == PASS
    for kind in range(ROCKET):
        follows = kind == KIND[rival]
        if leads or follows or (kind == BOMB and KIND[rival] < BOMB):
            shortest = LENGTH[rival] if follows else SHORTEST[kind]
            for length in range(shortest, (shortest if follows else LONGEST[kind]) + 1):
                before = count
                count = _add_kind(hand, kind, length, MAIN[rival] + 1 if follows else 0, ids, count)
                if count == before:  # nor will a longer one fit
                    break
    if count_of(hand, BLACK) and count_of(hand, RED) and rival != JOKERS:
        ids[count], count = JOKERS, count + 1
    if not leads:
        ids[count], count = PASS, count + 1
    return count


def _add_kind(hand: int, kind: int, length: int, lowest: int, ids: np.ndarray, count: int) -> int:
    held = holding(hand, WIDTH[kind])
    if not held:
        return count
    for start in range(lowest, (len(RANKS) if length == 1 else TWO) - length + 1):
        run = run_of(start, length)
        if held & run != run:
            continue
        spare = hand & ~(15 * run)
        spare = holding(spare, 2) if KICKER_WIDTH[kind] == 2 else spare
        kickers = _lowest(spare, KICKERS[kind] * length)
        while kickers >= 0:
            # Some kickers make no move, such as both jokers; and some make another kind.
            move = move_of(WIDTH[kind] * run + KICKER_WIDTH[kind] * kickers)
            if move >= 0 and KIND[move] == kind and MAIN[move] == start:
                ids[count], count = move, count + 1
            kickers = _next(spare, kickers)
    return count


def _lowest(spare: int, wanted: int) -> int:
    """The lowest so many of these cards, or -1."""
    taken, rank = 0, 0
    while wanted and rank < len(RANKS):
        some = min(wanted, count_of(spare, rank))
        taken, wanted, rank = taken + (some << 4 * rank), wanted - some, rank + 1
    return -1 if wanted else taken


def _next(spare: int, taken: int) -> int:
    """The next choice of as many, or -1: one card moves up, and those below it start again."""
    below = 0
    for rank in range(len(RANKS) if taken else 0):
        if below and count_of(taken, rank) < count_of(spare, rank):
            return (((taken >> 4 * rank) + 1) << 4 * rank) + _lowest(spare, below - 1)
        below += count_of(taken, rank)
    return -1


def spelled(cards: int) -> str:
    return "".join(letter * count_of(int(cards), rank) for rank, letter in enumerate(RANKS))

"""Melds and deadwood. A set of cards is an int64 with a bit for each; the ace is low.

Cards and melds are numbered as in OpenSpiel. A run has at most five cards, since a longer one is
two runs.
"""

import numpy as np

from arena.games.engines.compiled.cards import names

RANKS, CARDS, NONE = 13, 52, -1
DECK = names("A23456789TJQK", "SCDH")
WHOLE_DECK, _SUIT = 2**CARDS - 1, 2**RANKS - 1
ACES = WHOLE_DECK // _SUIT
_KINGS, _RUN_STARTS = ACES << RANKS - 1, ACES * (_SUIT >> 2)
VALUES = np.minimum(np.arange(CARDS) % RANKS + 1, 10)
_SUIT_POINTS = (np.arange(_SUIT + 1)[:, None] >> np.arange(RANKS) & 1) @ VALUES[:RANKS]
_ACE_SETS = np.array([*(ACES ^ 1 << RANKS * suit for suit in range(4)), ACES, 0])
"""Without each suit, with all, and with none."""
SETS = 5 * RANKS
MELDS = np.array(
    [
        *(aces << rank for rank in range(RANKS) for aces in _ACE_SETS[:5]),
        *(
            (2**size - 1) << RANKS * suit + lowest
            for size in (3, 4, 5)
            for suit in range(4)
            for lowest in range(RANKS + 1 - size)
        ),
    ]
)
_RUNS = sorted(range(SETS, len(MELDS)), key=lambda meld: -int(MELDS[meld]).bit_count())
# The order in which melds are preferred, and the cards that a hand must hold for each.
_PREFERRED = np.array(
    [
        *((5 * rank + kind, ACES << rank) for rank in range(RANKS) for kind in (4, 2, 1)),
        *((5 * rank + kind, 0) for rank in range(RANKS) for kind in (3, 2, 1, 0)),
        *((run, 0) for run in _RUNS),
    ]
)


def named(cards: int) -> list[str]:
    """By rank, and then by suit."""
    held = (card for card in range(CARDS) if int(cards) >> card & 1)
    return [DECK[card] for card in sorted(held, key=lambda card: card % RANKS)]


def points(cards: int) -> int:
    total = 0
    for suit in range(4):
        total += _SUIT_POINTS[cards >> RANKS * suit & _SUIT]
    return total


def ranks_held(cards: int, times: int) -> int:
    """A bit for each rank that they have at least twice, or at least three times."""
    a, b, c, d = cards, cards >> RANKS, cards >> 2 * RANKS, cards >> 3 * RANKS
    found = a & b | c & d | (a | b) & (c | d) if times == 2 else a & b & (c | d) | c & d & (a | b)
    return found & _SUIT


def completing_runs(cards: int) -> int:
    """The cards that make a run with two of these."""
    below = cards >> 1 & cards >> 2 & _RUN_STARTS
    return below | (cards & cards >> 2 & _RUN_STARTS) << 1 | (cards & cards >> 1 & _RUN_STARTS) << 2


def completing_sets(cards: int) -> int:
    return ranks_held(cards, 2) * ACES & ~cards | ranks_held(cards, 3) * ACES


def completing(cards: int) -> int:
    return completing_runs(cards) | completing_sets(cards)


def unmatched(hand: int) -> int:
    """The cards that the best melds leave over, of a hand of up to eleven.

    Once the sets are chosen, every card that can be in a run is. So only the sets are tried.
    """
    ranks = ranks_held(hand, 3)
    best = hand & ~completing_runs(hand)
    first = ranks & -ranks
    second = (ranks ^ first) & -(ranks ^ first)
    third, least = ranks ^ first ^ second, points(best) if ranks else 0
    for one in range(6 if first else 0):
        for two in range(0 if second else 5, 6):
            for three in range(0 if third else 5, 6):
                sets = _ACE_SETS[one] * first | _ACE_SETS[two] * second | _ACE_SETS[three] * third
                if sets & hand == sets:
                    left = hand & ~sets & ~completing_runs(hand & ~sets)
                    if points(left) < least:
                        best, least = left, points(left)
    return best


def deadwood(hand: int) -> int:
    return points(unmatched(hand))


def best_discards(hand: int) -> tuple[int, int]:
    """The cards whose discard leaves the least deadwood, and that amount."""
    best, least, cards = 0, points(hand), hand
    while cards:
        left = deadwood(hand ^ cards & -cards)
        if left <= least:
            best, least = best * (left == least) | cards & -cards, left
        cards &= cards - 1
    return best, least


def deadwood_after_discard(hand: int) -> int:
    return best_discards(hand)[1]


def arrange(hand: int, melds: np.ndarray) -> int:
    """Write the best melds into `melds`, and give the cards that are left.

    Among equally good ones it chooses as OpenSpiel does.
    """
    left, least, count = hand, deadwood(hand), 0
    for at in range(len(_PREFERRED)):
        meld, needed = _PREFERRED[at, 0], _PREFERRED[at, 1]
        fits = MELDS[meld] & left == MELDS[meld] and needed & hand == needed
        if fits and deadwood(left ^ MELDS[meld]) == least:
            left, melds[count], count = left ^ MELDS[meld], meld, count + 1
    return left


def lay_offs(melds: np.ndarray, laid_off: int, strict: bool) -> int:
    """The cards that fit these melds, or a card that was laid off on one.

    Unless it is `strict`, each end of a run takes two cards at most, as in OpenSpiel.
    """
    fitting = 0
    for meld in melds:
        if meld >= SETS:
            run = MELDS[meld]
            for _ in range(RANKS if strict else 1):
                run |= _beside(run) & laid_off
            fitting |= (run | _beside(run)) & ~MELDS[meld]
        elif meld != NONE:
            fitting |= ACES << meld // 5 & ~MELDS[meld]
    return fitting


def _beside(cards: int) -> int:
    return ((cards & ~_KINGS) << 1 | (cards & ~ACES) >> 1) & ~cards


def best_lay_offs(hand: int, melds: np.ndarray, laid_off: int, strict: bool) -> int:
    """The cards to lay off that leave the least deadwood. Some may be of more use in own melds."""
    fitting = hand & lay_offs(melds, hand | laid_off, strict)
    best, least, cards = 0, deadwood(hand), fitting
    while cards:  # through all subsets
        all_fit = cards & lay_offs(melds, cards | laid_off, strict) == cards
        if all_fit and deadwood(hand ^ cards) < least:
            best, least = cards, deadwood(hand ^ cards)
        cards = cards - 1 & fitting
    return best

"""Chance for compiled rules. The same `draw` samples a game, or lists all of its outcomes."""

from typing import Any, TypeAlias

import numpy as np

from arena.core.errors import ArenaError
from arena.core.streams import GOLDEN, mix_bits

Chance: TypeAlias = Any
"""A record of `CHANCE`. Rules only pass it on to `draw`."""

MAX_LISTED_DRAWS = 64
CHANCE = np.dtype(
    [
        ("stream", np.uint64),
        ("redrawn", np.uint64),  # of 65,536 draws, how many give another outcome than usual
        ("listing", np.bool_),
        # While listing, the draws of one move count through their outcomes like an odometer.
        ("draws", np.int64),
        ("picks", np.int64, MAX_LISTED_DRAWS),
        ("sizes", np.int64, MAX_LISTED_DRAWS),
    ],
    align=True,
)


def draw(chance: Chance, outcomes: int) -> int:
    """In compiled rules: one of 0 to `outcomes - 1`, each as likely as the others.

    Args:
        chance: As the rule was given it.
        outcomes: Their number.

    Example:
        >>> def deal(table, chance):
        ...     table.die = 1 + arena.draw(chance, 6)
    """
    if outcomes < 1:
        raise ArenaError("This game's rules draw from no outcomes. Is the deck empty?")
    if chance.listing:
        chance.draws += 1
        if chance.draws > MAX_LISTED_DRAWS:
            return 0
        chance.sizes[chance.draws - 1] = outcomes
        return chance.picks[chance.draws - 1]
    chance.stream += GOLDEN
    bits = mix_bits(chance.stream)
    pick = int(np.int64(((bits >> np.uint64(32)) * np.uint64(outcomes)) >> 32))
    if bits & np.uint64(0xFFFF) < chance.redrawn:
        # Half go to the next outcome, which disturbs the later cards of a deal the least.
        shift = int(np.int64(bits >> np.uint64(16) & np.uint64(0xFFFF)))
        return (pick + (1 if shift & 1 else shift >> 1)) % outcomes
    return pick


def deal_cards(chance: Chance, deck: int, cards: np.ndarray, kept: int) -> None:
    """Fill `cards` from a deck of up to 63, without replacement.

    `kept` has a bit for each place whose card stays as it is.
    """
    dealt: Any = 0  # a bit for each card
    left = deck
    for place in range(len(cards)):
        if kept >> place & 1:
            dealt, left = dealt | 1 << np.int64(cards[place]), left - 1
    for place in range(len(cards)):
        if not kept >> place & 1:
            card, left = draw(chance, left), left - 1
            for lower in range(deck):
                card += (dealt >> lower) & (lower <= card)
            dealt |= 1 << card
            cards[place] = card


def stream_of(key: np.uint64, game: int) -> np.uint64:
    """Where the stream of a game number starts."""
    return mix_bits(key + mix_bits(np.uint64(game) * GOLDEN))


def next_outcome(chance: Chance) -> bool:
    """Advance the odometer. After the last outcome it is back at the first, and says False."""
    for place in range(chance.draws - 1, -1, -1):
        chance.picks[place] += 1
        if chance.picks[place] < chance.sizes[place]:
            return True
        chance.picks[place] = 0
    return False

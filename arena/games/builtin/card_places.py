"""For `move_inputs`: where an observation shows the cards that are near each of 52 cards.

A part of an observation starts at `part`, and has a flag for each card, by suit and then by rank.
"""

from collections.abc import Iterable

import numpy as np

_RANKS, _CARDS = 13, 52
CARD = np.arange(_CARDS)
SUIT, RANK = np.divmod(CARD, _RANKS)


def in_suit(part: int, steps: Iterable[int]) -> list[np.ndarray]:
    """A column for each: the card that is so many ranks higher, or -1."""
    return [np.where(np.isin(RANK + by, range(_RANKS)), part + CARD + by, -1) for by in steps]


def in_rank(part: int) -> list[np.ndarray]:
    """A column for each of the other three cards of the rank."""
    return [part + (CARD + by) % _CARDS for by in range(_RANKS, _CARDS, _RANKS)]

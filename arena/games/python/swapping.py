"""Swapping two cards in a Python table, whose attributes only its author knows."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from arena.games.python.table import PythonTable

_DEEPEST = 3


def swap_cards(table: PythonTable, other: PythonTable, rng: np.random.Generator) -> bool:
    """False if it holds none that can be found. `other` holds another deal.

    Cards are the items of lists, sets and arrays that differ between the deals and hold nothing
    twice; or the columns of flags with a row for each hand.
    """
    theirs = dict(_containers(vars(other)))
    dealt = [
        held for path, held in _containers(vars(table)) if repr(held) != repr(theirs.get(path))
    ]
    piles = [held for held in dealt if _is_pile(held)]
    hands = [held for held in dealt if _is_flags(held)]
    if hands and (not piles or rng.random() < 0.5):
        rows = hands[rng.integers(len(hands))]
        left, right = rng.choice(len(rows[0]), 2, replace=False)
        for row in rows:
            row[left], row[right] = row[right], row[left]
        return True
    cards = sorted({card for pile in piles for card in pile}, key=repr)
    if len(cards) < 2:
        return False
    one, two = (cards[at] for at in rng.choice(len(cards), 2, replace=False))
    for pile in piles:
        swapped = [two if card == one else one if card == two else card for card in pile]
        if isinstance(pile, set):
            pile.intersection_update(swapped)
            pile.update(swapped)
        else:
            pile[:] = swapped
    return True


def _containers(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, list | set) or (isinstance(value, np.ndarray) and value.ndim):
        yield path, value
        inner = dict(enumerate(value))
    else:
        inner = value if isinstance(value, dict) else {}
    for key, each in inner.items() if len(path) < _DEEPEST else ():
        yield from _containers(each, (*path, key))


def _is_pile(held: Any) -> bool:
    return all(isinstance(card, Hashable) for card in held) and len(set(held)) == len(held)


def _is_flags(held: Any) -> bool:
    rows = [row for row in held if isinstance(row, list | np.ndarray) and np.ndim(row) == 1]
    widths = {len(row) for row in rows}
    whole = len(rows) == len(held) and len(widths) == 1 and min(widths) > 1
    return whole and bool(np.isin(rows, (0, 1)).all())

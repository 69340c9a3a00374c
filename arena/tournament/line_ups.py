"""Who meets whom. Each function gives [line-ups, sides] of the entrants' numbers."""

import math
from itertools import combinations

import numpy as np

from arena.core.streams import stream

MOST_UNSAMPLED = 500
"""With three sides or more, more line-ups than this are sampled."""
_SAMPLED = 200
_CANDIDATES = 200


def round_robin(entrants: int, sides: int, seed: int) -> np.ndarray:
    """Too few entrants fill the table in turn, so that each sits as often."""
    if entrants < sides:
        shifts = 1 if sides % entrants == 0 else entrants
        return (np.arange(shifts)[:, None] + np.arange(sides)) % entrants
    if sides > 2 and math.comb(entrants, sides) > MOST_UNSAMPLED:
        return _balanced(entrants, sides, stream(seed, "line-ups"))
    return np.array(list(combinations(range(entrants), sides)))


def gauntlet(entrants: int, sides: int) -> np.ndarray:
    """The first entrant against a table of each other one."""
    if sides == 1:
        return np.arange(entrants)[:, None]
    return np.array([[0, *[rival] * (sides - 1)] for rival in range(1, entrants)])


def _balanced(entrants: int, sides: int, rng: np.random.Generator) -> np.ndarray:
    """A cyclic design: a few line-ups in all of their shifts, so that each entrant sits as often.

    Two entrants then meet as often as their distance occurs within those few. Each is picked to
    even that out, until every two have met.
    """
    blocks: list[np.ndarray] = []
    met = np.zeros(entrants - 1, np.int64)  # by distance
    while len(blocks) * entrants < _SAMPLED or not met.all():
        drawn = rng.permuted(np.tile(np.arange(entrants), (_CANDIDATES, 1)), axis=1)[:, :sides]
        distances = (drawn[:, :, None] - drawn[:, None]) % entrants
        after = met + [np.bincount(each.ravel(), minlength=entrants)[1:] for each in distances]
        best = np.square(after).sum(axis=1).argmin()
        met = after[best]
        blocks.append(drawn[best])
    shifts = np.arange(entrants)[:, None, None]
    return ((np.array(blocks) + shifts) % entrants).reshape(-1, sides)

"""Who plays whom in training."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from arena.core.errors import ArenaError, unknown
from arena.core.policy import Policy
from arena.core.spec import GameSpec

LEARNER = 0
"""The learner's index in a seating. The scheme's opponents follow."""


class Scheme(Protocol):
    opponents: Sequence[Policy]

    def seating(self, serial: np.ndarray, rng: np.random.Generator) -> np.ndarray: ...


class Mirror:
    """The learner plays every seat."""

    opponents: Sequence[Policy] = ()

    def __init__(self, spec: GameSpec) -> None:
        self._seats = spec.seats

    def seating(self, serial: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.full((len(serial), self._seats), LEARNER)


class FixedOpponents:
    """The learner moves on one side each game. Each other side draws an opponent uniformly."""

    def __init__(self, spec: GameSpec, tables: int, opponents: Sequence[Policy]) -> None:
        self.opponents = opponents
        self._teams, self._tables = spec.opposed, tables

    def seating(self, serial: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        sides = len(set(self._teams))
        holders = LEARNER + 1 + rng.integers(len(self.opponents), size=(len(serial), sides))
        earlier, table = np.divmod(serial, self._tables)
        holders[np.arange(len(serial)), (earlier + table) % sides] = LEARNER
        return holders.take(self._teams, axis=1)


def find_scheme(
    selfplay: str | None, opponents: Sequence[Policy], spec: GameSpec, tables: int
) -> Scheme:
    if selfplay not in (None, "mirror"):
        raise unknown("self-play scheme", selfplay, ["mirror"])
    if not opponents:
        return Mirror(spec)
    if selfplay:
        raise ArenaError("Train by self-play or against fixed opponents, not both.")
    if spec.seats == 1:
        raise ArenaError(f"{spec.name} has one seat, so there is none for an opponent.")
    return FixedOpponents(spec, tables, opponents)

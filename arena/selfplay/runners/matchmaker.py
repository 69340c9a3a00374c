"""Whom a learner plays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Matchmaker:
    teams: tuple[int, ...]
    """The side of each seat. One policy holds a whole side."""
    sides: tuple[int, ...]
    """The learner takes these in turn."""
    weights: np.ndarray
    """[sides, opponents]: each other side draws its opponent by its own row."""
    self_play: float = 0.0
    """The chance that a policy in training takes another side instead."""
    line_ups: np.ndarray | None = None
    """If given, opponents are drawn together: [line-ups, sides], counted on from the learner's."""
    chances: np.ndarray | None = None
    """Of those line-ups."""

    @classmethod
    def rotating(
        cls, teams: tuple[int, ...], weights: np.ndarray, self_play: float
    ) -> "Matchmaker":
        """The learner takes every side, and all draw by the same weights."""
        sides = tuple(sorted(set(teams)))
        return cls(teams, sides, np.tile(weights, (len(sides), 1)), self_play)

    def draw(
        self, turns: np.ndarray, learners: Sequence[int], start: int, rng: np.random.Generator
    ) -> np.ndarray:
        """[games, seats]: the index of each seat's policy.

        `learners` has the learner's index for each side. The opponents are numbered from `start`.
        """
        count, sides = len(turns), np.arange(len(self.weights))
        own = self.side_of(turns)[:, None]
        policies = np.zeros((count, len(sides)), np.int64)
        if self.line_ups is not None and self.chances is not None:
            drawn = self.line_ups[_pick(self.chances, count, rng)]
            policies = np.take_along_axis(drawn, (sides - own) % len(sides), axis=1)
        elif self.weights.shape[1] > 1:
            policies = np.stack([_pick(row, count, rng) for row in self.weights], axis=1)
        learning = sides == own
        if self.self_play:
            learning |= rng.random(policies.shape) < self.self_play
        return np.where(learning, learners, start + policies).take(self.teams, axis=1)

    def side_of(self, turns: np.ndarray) -> np.ndarray:
        return np.take(self.sides, turns % len(self.sides))

    def seats_of(self, side: int) -> list[int]:
        return [seat for seat, team in enumerate(self.teams) if team == side]


def _pick(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    bounds = weights.cumsum()
    return np.searchsorted(bounds, rng.random(count) * bounds[-1], side="right")

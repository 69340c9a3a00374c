"""A move with an entrant's opinion of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arena.core.spec import GameSpec
from arena.play.moves import Move
from arena.play.table import DecisionPoint


@dataclass(frozen=True)
class Choice:
    """A legal move, with an entrant's opinion of it."""

    action: int
    name: str
    label: str
    probability: float
    value: float | None = None
    """By a search: what the seat can expect to earn from here on, after this move."""
    win_chance: float | None = None
    """The same from 0 to 1, in a game that is won or lost. A draw counts half."""


def as_choices(
    spec: GameSpec, decision: DecisionPoint, chances: np.ndarray, values: np.ndarray | None = None
) -> list[Choice]:
    """From numbers by action."""
    listed = []
    for move, name in zip(decision.moves, move_names(spec, decision.moves), strict=True):
        outlook = _outlook(spec, np.nan if values is None else float(values[move.action]))
        listed.append(Choice(move.action, name, move.label, float(chances[move.action]), *outlook))
    return listed


def move_names(spec: GameSpec, moves: Sequence[Move]) -> list[str]:
    """Their actions' names. An action without a name goes by its label."""
    by_label = spec.actions[-1].isdecimal() and len({move.label for move in moves}) == len(moves)
    return [move.label if by_label else spec.actions[move.action] for move in moves]


def _outlook(spec: GameSpec, value: float) -> tuple[float | None, float | None]:
    """The value, and the chance of winning."""
    low, high = spec.payoff_range
    if np.isnan(value):
        return None, None
    if spec.payoff_unit == "wins" or (spec.sides == 2 and (low, high) == (-1, 1)):
        return value, min(1.0, max(0.0, (value - low) / (high - low)))
    return value, None

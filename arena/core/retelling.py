"""What a policy with memory would do after a given line of play.

Its actor is told the seat's earlier decisions one by one, with the moves that were made.
"""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from arena.core.errors import ArenaError
from arena.core.policy import Actor, Policy, Turn, ask
from arena.core.spec import GameSpec
from arena.core.streams import stream

_TABLES, _ROWS = 4096, 2**15


class Decisions(NamedTuple):
    """A row for each. Many may follow the same earlier one, as in a game's tree."""

    obs: np.ndarray
    legal: np.ndarray
    player: np.ndarray
    previous: np.ndarray
    """The row of the same seat's decision before, or -1."""
    previous_action: np.ndarray
    """The move that was made there."""

    @classmethod
    def in_line(
        cls, obs: Sequence[Any], legal: Sequence[Any], seat: int, made: Sequence[int]
    ) -> "Decisions":
        """One seat's in one game. `made` has its move in each but the last."""
        rows = np.arange(len(obs))
        seats = np.full(len(rows), seat)
        return cls(np.array(obs), np.array(legal), seats, rows - 1, np.array([-1, *made]))


def in_parts(rows: int) -> list[slice]:
    """For a large game's information states, which a network cannot take all at once."""
    return [slice(start, start + _ROWS) for start in range(0, rows, _ROWS)]


def probabilities_in(policy: Policy, spec: GameSpec, decisions: Decisions) -> np.ndarray:
    """Of any policy, shaped like `decisions.legal`."""
    probabilities = np.zeros(decisions.legal.shape)
    if policy.reads_native or not policy.has_memory:
        for part in in_parts(len(probabilities)):
            obs, legal, player = (column[part] for column in decisions[:3])
            probabilities[part] = ask(policy, spec.unpack(obs), legal, player)
        return probabilities
    ends = np.setdiff1d(np.arange(len(probabilities)), decisions.previous)
    for start in range(0, len(ends), _TABLES):
        lines = ends[start : start + _TABLES]
        for rows, given in retell(policy.actor(len(lines), spec.seats), spec, decisions, lines):
            if given is None:
                raise ArenaError(
                    f"{policy.name} has memory, so its actor's Moves need their probabilities."
                )
            probabilities[rows, : given.shape[1]] = given
    return probabilities


def retell(
    actor: Actor, spec: GameSpec, decisions: Decisions, ends: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray | None]]:
    """At a table for each of the rows `ends`, take the actor through the line that leads there.

    For each step it gives the rows, and the actor's probabilities.
    """
    steps = [ends]
    while (earlier := np.where(steps[0] < 0, -1, decisions.previous[steps[0]])).max() >= 0:
        steps.insert(0, earlier)
    tables: Any = SimpleNamespace(spec=spec)
    answers, rng = [], stream(0, "retelling")
    for step in steps:
        rows = step[table := np.flatnonzero(step >= 0)]
        obs, legal, player, previous, action = (column[rows] for column in decisions)
        turn = Turn(tables, obs, legal, player, table, table, previous < 0, action)
        answers.append((rows, actor.act(turn, rng).probabilities))
    return answers

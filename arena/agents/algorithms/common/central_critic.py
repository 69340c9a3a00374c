"""Explorers that play on their own observation, and record all seats' for the critic."""

from dataclasses import replace

import numpy as np

from arena.agents.policies.discrete import NetworkPolicy
from arena.agents.policies.recurrent import RecurrentPolicy
from arena.core.policy import Actor, Moves, Turn

JOINT_OBS = "all_cards"
"""The column that holds what every seat observed."""


class CentralCriticPolicy(NetworkPolicy):
    def actor(self, tables: int, seats: int) -> Actor:
        return _CentralCriticActor(super().actor(tables, seats))


class RecurrentCentralCriticPolicy(RecurrentPolicy):
    def actor(self, tables: int, seats: int) -> Actor:
        return _CentralCriticActor(super().actor(tables, seats))


class _CentralCriticActor:
    def __init__(self, actor: Actor) -> None:
        self._actor, self.state, self.restore = actor, actor.state, actor.restore

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        moves, joint = self._actor.act(turn, rng), turn.tables.observe_all(turn.table)
        return replace(moves, columns={**moves.columns, JOINT_OBS: joint})

"""How many shards a run has, and how much larger its batches are for them."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from arena.agents.learner import Learner, TrajectoryLearner
from arena.agents.registry import name_of
from arena.core.errors import ArenaError
from arena.core.spec import GameSpec
from arena.envs.workers import SHORT_JOB
from arena.games.engines.compiled.game import CompiledGame
from arena.games.game import Game
from arena.selfplay.budget import Budget
from arena.selfplay.config import MAX_SHARDS, TrainSettings

_FULL_SHARD = 16_384  # tables. With more, a shard is no faster for each.
_GPU_SCALE = 8
# Seconds on one core, by the spec's guess. A run of n * n times as many can use batches that are n
# times as large. Under a budget in games it then makes fewer updates, which hurts a policy gradient
# most, because that makes only a few for each batch.
_SECONDS_TO_SCALE = {"timed": 5, "counted": 10, "policy gradient": 100}
_SECONDS_TO_SHARD = 40  # a run of n * n times as many gets n shards; and a shorter one at most two
_SEARCHED_GAMES, _SEARCHED_STEPS = 200, 6000  # a second


def training_speed(spec: GameSpec, learner: Learner) -> GameSpec:
    """The spec, with a guess at its speed that allows for a learner that searches."""
    if not (isinstance(learner, TrajectoryLearner) and learner.searches):
        return spec
    return replace(
        spec,
        games_a_second=min(spec.games_a_second, _SEARCHED_GAMES),
        steps_a_second=min(spec.steps_a_second, _SEARCHED_STEPS),
    )


class Sharding(NamedTuple):
    shards: int
    tables: int
    scale: int
    """The factor by which the default batches grow with the tables."""


class ShardSizer(NamedTuple):
    game: Game
    spec: GameSpec
    """The game's, with the speed that the learner and the opponents leave."""
    learner: Learner
    budget: Budget
    train: TrainSettings
    """As resolved for one core, but with the `shards` that were asked for."""
    device: str
    most_tables: Callable[[Budget], float]
    """That a budget can keep busy."""

    def sharding(self, jobs: int) -> Sharding:
        """Only a budget in time lets the `jobs` have a say, since no seed repeats it anyway."""
        if shards := self.train.shards:
            self._check(shards)
        else:
            shards = next(filter(self._is_worth_it, self._choices(jobs)), 1)
        return Sharding(shards, self._tables(shards), round(self._scale(shards)))

    def _choices(self, jobs: int) -> range | list[int]:
        """The largest first."""
        spec, timed = self.spec, self.budget.is_timed
        suits = isinstance(self.game, CompiledGame) or (timed and spec.seats > 1)
        if not (suits and self.learner.can_shard) or self.learner.is_plugin:
            return []
        if timed:
            return range(min(jobs, MAX_SHARDS), 1, -1)
        seconds = self.budget.rough_seconds(spec) * self.learner.repeatable_shards_pay
        most = max(math.sqrt(seconds / _SECONDS_TO_SHARD), 2 * (seconds >= SHORT_JOB))
        return [shards for shards in (16, 8, 4, 2) if shards <= most]

    def _is_worth_it(self, shards: int) -> bool:
        """Small shards are slow where one core has several. Under a budget in time, none has."""
        least = 0.25 if self.budget.is_timed else 0.9
        return self._tables(shards) / shards >= max(1, least * min(self.train.tables, _FULL_SHARD))

    def _tables(self, shards: int) -> int:
        return round(self.train.tables * self._scale(shards))

    def _scale(self, shards: int) -> float:
        budget, spec, slack = self.budget, self.spec, 1.0
        kind = "policy gradient" if self.learner.is_policy_gradient else "counted"
        if budget.is_timed:  # where full shards gain more speed than the updates lose
            budget, slack = Budget("seconds", budget.amount * shards), min(shards, 2) ** 0.5
            kind = "timed"
        on_gpu = self.device != "cpu" and isinstance(self.game, CompiledGame)
        limits = (
            shards * (_GPU_SCALE if on_gpu else 1) * min(1, _FULL_SHARD / self.train.tables),
            math.sqrt(budget.rough_seconds(spec) / _SECONDS_TO_SCALE[kind]),
            slack * self.most_tables(budget) / self.train.tables,
        )
        return max(1, min(limits))

    def _check(self, shards: int) -> None:
        if shards > 1 and not self.learner.can_shard:
            raise ArenaError(
                f"{name_of(self.learner)} cannot be split into shards. Leave out train.shards, or "
                "choose a learner such as mmd."
            )
        if shards > self._tables(shards):
            raise ArenaError(
                f"Each of {shards} shards needs a table, and the run has {self.train.tables}. "
                "Lower train.shards, or raise train.tables."
            )

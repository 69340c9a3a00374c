"""What the learners of action values share: settings and schedules."""

from functools import lru_cache
from typing import Any, Self

from pydantic import model_validator

from arena.agents.algorithms.common.exploration import (
    EXPLORATIONS,
    Boltzmann,
    Exploration,
    ExplorationName,
)
from arena.agents.networks.architecture import Architecture
from arena.agents.policies.discrete import NetworkPolicy
from arena.agents.policies.value_table import ValueTable
from arena.agents.rewards import RewardSettings
from arena.core.errors import ArenaError
from arena.core.parts import find_part
from arena.core.settings import Momentum, Positive, Rows, Share, linear_decay
from arena.core.shards import total
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed, attributes
from arena.envs.trajectories import Trajectories


class Schedules(RewardSettings):
    learning_rate: Positive = 0.002
    """Adam's rate for the action values, at the start."""
    final_learning_rate_share: Share = 0.05
    """That rate falls linearly to this share of it."""
    explore: ExplorationName = "epsilon(over=1.0,schedule='linear')"
    """epsilon or boltzmann, with options."""
    exploration: Share = 0.5
    """The share of uniformly random actions, at the start."""
    final_exploration: Share = 0.02
    """The same at the end, if that is lower."""
    horizon: Rows = 100_000
    """In a loop that gives no progress: the decisions after which schedules are half way."""

    @model_validator(mode="after")
    def _no_exploration_is_ignored(self) -> Self:
        if isinstance(_exploration(self.explore), Boltzmann):
            self.refuse_changes(["exploration", "final_exploration"], "explore=epsilon")
        return self

    def rate_at(self, progress: float) -> float:
        return self.learning_rate * linear_decay(1, self.final_learning_rate_share, progress)

    def exploration_at(self, progress: float) -> tuple[float, float]:
        """The explorer's temperature, and its share of uniformly random actions."""
        part = _exploration(self.explore)
        temperature, share = part.choice(progress, self.exploration, self.final_exploration)
        if not (temperature >= 0 and 0 <= share <= 1):
            raise ArenaError(
                f"{self.explore} chose the temperature {temperature} and the share {share}. "
                "Neither may be below 0, and a share is at most 1."
            )
        return temperature, share

    def set_exploration(self, explorer: NetworkPolicy | ValueTable, progress: float) -> None:
        explorer.temperature, explorer.exploration = self.exploration_at(progress)


class ValueSettings(Schedules, Architecture):
    momentum: Momentum = 0.9
    """Adam's first beta."""
    dueling: bool = False
    """Learn a value and advantages apart."""


def _exploration(name: str) -> Exploration:
    kind: Any = EXPLORATIONS.get(name.partition("(")[0])
    return _cached_part(name, kind)


@lru_cache
def _cached_part(name: str, kind: type) -> Exploration:
    """`kind` is in the key, because a name may be registered again."""
    return find_part(EXPLORATIONS, name)


class ScheduleClock(Checkpointed):
    """Counts the decisions of all shards, and holds the progress that its schedules follow."""

    _checkpointed = attributes("decisions", "progress")

    def __init__(self, spec: GameSpec, horizon: int) -> None:
        self._spec, self._horizon = spec, horizon
        self.decisions = 0
        self.progress = 0.0

    def count(self, rows: Trajectories, progress: float | None) -> int:
        """Gives the number of new decisions."""
        if not isinstance(rows, Trajectories):
            raise ArenaError("learn takes one seat's trajectories, such as trajectories[0].")
        spec = self._spec
        if (rows.obs.shape[1:], rows.choices.shape[1]) != (spec.obs_shape, spec.legal_width):
            raise ArenaError(f"These trajectories are not from {self._spec.name}.")
        if progress is not None and not 0 <= progress <= 1:
            raise ArenaError(f"progress must be from 0 to 1, not {progress!r}.")
        self.decisions += (new := total(len(rows)))
        unbounded = self.decisions / (self.decisions + self._horizon)
        self.progress = unbounded if progress is None else float(progress)
        return new

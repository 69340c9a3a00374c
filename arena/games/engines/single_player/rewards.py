"""The reward builders that suit any engine. Each takes the reward of the one before it."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import wrappers

from arena.core.errors import ArenaError
from arena.core.settings import Positive
from arena.games.engines.single_player.parts import GymEnv, RewardBuilder
from arena.games.engines.single_player.states import known_variable

Info = Mapping[str, Any]


class NativeReward(RewardBuilder):
    """The game's own reward."""

    def wrap(self, env: GymEnv) -> GymEnv:
        return env


class Clipped(RewardBuilder):
    """Each step's reward, kept within a limit on both sides of 0."""

    limit: Positive = 1.0

    def wrap(self, env: GymEnv) -> GymEnv:
        return wrappers.ClipReward(env, -self.limit, self.limit)

    def shaped(self, rewards: np.ndarray) -> np.ndarray:
        return np.clip(rewards, -self.limit, self.limit)


class Scaled(RewardBuilder):
    """Each step's reward times `by`, and `plus` on top. With by=0, later parts replace it."""

    by: float = 1.0
    plus: float = 0.0

    def wrap(self, env: GymEnv) -> GymEnv:
        return wrappers.TransformReward(env, lambda reward: self.shaped(float(reward)))

    def shaped(self, rewards: Any) -> Any:
        return self.by * rewards + self.plus


class Learned(RewardBuilder):
    """A reward function from a file, in place of the game's. It suits any one-player game."""

    ALONE: ClassVar = "A learned reward replaces all others, so it must be the only reward part."
    path: str
    """A reward file, or the folder of an `arena irl`."""
    digest: str = ""
    """Of its contents. It is filled in, so that a run notices a changed file."""

    def wrap(self, env: GymEnv) -> GymEnv:
        """Alone, it goes around a whole batch of tables instead."""
        raise ArenaError(self.ALONE)


class Changes(RewardBuilder):
    """Adds the change in game variables, each times its weight."""

    needs: ClassVar = ("variables",)
    weights: dict[str, float]
    """By variable: {health: 1, ammo2: 0.1}."""
    rises_only: bool = False
    """Ignore a variable that falls."""

    def wrap(self, env: GymEnv) -> GymEnv:
        weights = {known_variable(env, name): weight for name, weight in self.weights.items()}
        least = 0 if self.rises_only else -float("inf")

        def reward(earned: float, before: Info, after: Info) -> float:
            gains = (w * max(after[name] - before[name], least) for name, w in weights.items())
            return earned + sum(gains)

        return Shaped(env, reward)


class Shaped(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Pays `reward(earned, info before, info after)`. Both infos are of the same game."""

    def __init__(self, env: GymEnv, reward: Callable[[float, Info, Info], float]) -> None:
        super().__init__(env)
        self._reward = reward

    def reset(self, **given: Any) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(**given)
        self._before = dict(info)
        return obs, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        obs, earned, ended, cut, info = self.env.step(action)
        before, self._before = self._before, dict(info)
        return obs, self._reward(float(earned), before, info), ended, cut, info

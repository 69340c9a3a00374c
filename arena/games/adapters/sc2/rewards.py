"""StarCraft II's reward builders. Each replaces the reward before it."""

from collections.abc import Mapping
from typing import ClassVar

from arena.games.engines.single_player.parts import GymEnv, RewardBuilder
from arena.games.engines.single_player.rewards import Info, Shaped


class WinOrLoss(RewardBuilder):
    """Nothing until the game is won or lost."""

    needs: ClassVar = ("sc2",)
    win: float = 1.0
    loss: float = -1.0

    def wrap(self, env: GymEnv) -> GymEnv:
        return _paying(env, {}, {1: self.win, -1: self.loss})


class KilledUnits(RewardBuilder):
    """The value of the units and structures that were destroyed, and a prize for a win."""

    needs: ClassVar = ("sc2",)
    win: float = 5000.0

    def wrap(self, env: GymEnv) -> GymEnv:
        return _paying(env, {"killed_unit_value": 1, "killed_structure_value": 1}, {1: self.win})


class General(RewardBuilder):
    """Growth and kills, less a cost for each step. Each option but `step` weighs a change."""

    needs: ClassVar = ("sc2",)
    step: float = -1.0
    army_supply: float = 50.0
    workers: float = 25.0
    structure_value: float = 1.0
    killed_unit_value: float = 1.0
    killed_structure_value: float = 2.0

    def wrap(self, env: GymEnv) -> GymEnv:
        return _paying(env, self.model_dump(exclude={"step"}), {}, self.step)


def _paying(
    env: GymEnv, weights: Mapping[str, float], prizes: Mapping[int, float], step: float = 0
) -> GymEnv:
    def reward(earned: float, before: Info, after: Info) -> float:
        gains = (weight * (after[name] - before[name]) for name, weight in weights.items())
        return step + sum(gains) + prizes.get(after["outcome"], 0)

    return Shaped(env, reward)

"""Guesses about StarCraft II, from which its default settings follow."""

from arena.games.presets.single_player import Pace

_REWARDS = {"DefeatRoaches": 10, "DefeatZerglingsAndBanelings": 5, "CollectMineralsAndGas": 10}
"""By map, the usual size of a reward, where that is not 1."""


def profile(map_name: str, step_mul: int, steps: int) -> Pace:
    return Pace(step_mul * 5e-4, steps, _REWARDS.get(map_name, 1), most_tables=2)

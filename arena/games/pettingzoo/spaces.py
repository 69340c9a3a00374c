"""From each agent's own spaces to one shape of observation and one range of actions."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from arena.core.errors import ArenaError

_MASK, _OBSERVATION = "action_mask", "observation"


class Seating:
    """Arrays of one shape and type are kept as they are. Others are flattened and zero-padded."""

    def __init__(self, env: Any) -> None:
        self.agents = list(env.possible_agents)
        self.seats = {agent: seat for seat, agent in enumerate(self.agents)}
        self._actions = [env.action_space(agent) for agent in self.agents]
        for space in self._actions:
            if not isinstance(space, spaces.Discrete):
                raise ArenaError(f"its actions are {space}, and arena needs a Discrete space")
        self.actions = max(int(space.n) for space in self._actions)
        self._observed = [_unmasked(env.observation_space(agent)) for agent in self.agents]
        for space in self._observed:
            if not space.is_np_flattenable:
                raise ArenaError(f"its observations, {space}, have no fixed size")
        first = self._observed[0]
        self._alike = all(
            isinstance(space, spaces.Box)
            and (space.shape, space.dtype) == (first.shape, first.dtype)
            for space in self._observed
        ) and bool(first.shape)
        flat = (max(map(spaces.flatdim, self._observed)),)
        self.shape: tuple[int, ...] = first.shape if self._alike else flat
        small = self._alike and first.dtype in (np.int8, np.uint8, bool)
        self.dtype = ("int8" if first.dtype == np.int8 else "uint8") if small else "float32"

    def obs(self, seat: int, observed: Any) -> np.ndarray:
        if observed is None:  # an agent that has not been in the game
            return np.zeros(self.shape)
        if isinstance(observed, Mapping) and _MASK in observed:
            rest = {key: value for key, value in observed.items() if key != _MASK}
            observed = rest[_OBSERVATION] if rest.keys() == {_OBSERVATION} else rest
        if self._alike:
            return observed
        flat = np.asarray(spaces.flatten(self._observed[seat], observed))
        return np.pad(flat, (0, math.prod(self.shape) - len(flat)))

    def legal(self, seat: int, observed: Any, info: Mapping[str, Any]) -> list[int]:
        for source in (observed, info):
            if isinstance(source, Mapping) and _MASK in source:
                return np.flatnonzero(source[_MASK]).tolist()
        return list(range(self._actions[seat].n))

    def action(self, seat: int, number: int) -> int:
        return number + int(self._actions[seat].start)

    def rewards(self, by_agent: Mapping[Any, float]) -> list[float]:
        return [by_agent.get(agent, 0) for agent in self.agents]


def _unmasked(space: Any) -> Any:
    if isinstance(space, spaces.Dict) and _MASK in space.spaces:
        rest = {key: part for key, part in space.items() if key != _MASK}
        return rest[_OBSERVATION] if rest.keys() == {_OBSERVATION} else spaces.Dict(rest)
    return space

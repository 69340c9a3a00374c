"""From each agent's own spaces to one shape of observation and one range of actions."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from arena.core.errors import ArenaError
from arena.games.engines.python.checks import InvalidOutput, stored
from arena.games.engines.single_player.masks import MASK, legal_actions, without_mask
from arena.games.engines.single_player.observations import (
    flattened,
    leaf_values,
    likely_mistakes,
    member,
)

_OBSERVATION = "observation"


class AgentSpaces:
    """Arrays of one shape and type are kept as they are. Others are flattened and zero-padded."""

    def __init__(self, env: Any) -> None:
        self.agents = list(env.possible_agents)
        self.seats = {agent: seat for seat, agent in enumerate(self.agents)}
        self._actions = [env.action_space(agent) for agent in self.agents]
        for space in self._actions:
            if not isinstance(space, spaces.Discrete):
                raise ArenaError(f"its actions are {space}, and arena needs a Discrete space")
        self.actions = max(int(space.n) for space in self._actions)
        declared = [env.observation_space(agent) for agent in self.agents]
        self._masked = [isinstance(each, spaces.Dict) and MASK in each.spaces for each in declared]
        self._observed = [_unmasked(space) for space in declared]
        # Whether the space that is left describes the entry `observation`, and not the whole dict.
        self._inside = [
            not isinstance(space, spaces.Dict) or set(space.spaces) == {MASK, _OBSERVATION}
            for space in declared
        ]
        self._where = [f"{agent}'s observation" for agent in self.agents]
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

    def seat(self, agent: Any) -> int:
        if agent not in self.seats:
            raise InvalidOutput(f"the agent {agent!r} is to act, and is none of possible_agents")
        return self.seats[agent]

    def obs(self, seat: int, observed: Any) -> np.ndarray:
        observed = self._without_mask(seat, observed)
        if self._alike:  # `PythonTables` checks a batch of these at once
            return observed
        flat = flattened(self._observed[seat], observed, self._where[seat])
        row = np.zeros(self.shape, np.result_type(flat, np.float32))
        row[: len(flat)] = flat
        return row

    def check(self, seat: int, observed: Any) -> None:
        """Raise the error that names what is wrong with it, if anything is."""
        observed, dtype = self._without_mask(seat, observed), self.dtype if self._alike else None
        for leaf, value, where in leaf_values(self._observed[seat], observed, self._where[seat]):
            box = isinstance(leaf, spaces.Box)
            values = member(leaf, value, where, dtype) if box else flattened(leaf, value, where)
            stored(values, np.float32, where, leaf)

    def likely_mistakes(self, seat: int, observed: Any) -> Iterator[tuple[str, str]]:
        return likely_mistakes(
            self._observed[seat], self._without_mask(seat, observed), self._where[seat]
        )

    def legal(self, seat: int, observed: Any, info: Any, over: bool = False) -> list[int]:
        """What the masks in the observation and in the info both allow."""
        space, agent = self._actions[seat], self.agents[seat]
        found = [
            legal_actions(space, source[MASK], f"the action_mask in {agent}'s {name}")
            for name, source in (("observation", observed), ("info", info))
            if isinstance(source, Mapping) and MASK in source
        ]
        if not found and self._masked[seat] and not over:
            raise InvalidOutput(f"{self._where[seat]} lacks the key {MASK!r}, which its space has")
        if len(found) == 2:
            return sorted(set(found[0]).intersection(found[1]))
        return found[0] if found else list(range(space.n))

    def action(self, seat: int, number: int) -> int:
        return number + int(self._actions[seat].start)

    def rewards(self, by_agent: Mapping[Any, float]) -> list[float]:
        return [by_agent.get(agent, 0) for agent in self.agents]

    def _without_mask(self, seat: int, observed: Any) -> Any:
        if not (isinstance(observed, Mapping) and (self._masked[seat] or MASK in observed)):
            return observed
        rest = without_mask(observed)
        return rest[_OBSERVATION] if self._inside[seat] and _OBSERVATION in rest else rest


def _unmasked(space: Any) -> Any:
    if isinstance(space, spaces.Dict) and MASK in space.spaces:
        rest = without_mask(space)
        return rest[_OBSERVATION] if rest.keys() == {_OBSERVATION} else spaces.Dict(rest)
    return space

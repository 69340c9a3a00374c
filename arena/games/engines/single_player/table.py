"""An engine, with its parts around it, as one table."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import Wrapper, spaces

from arena.core.step import OVER
from arena.games.engines.python.checks import InvalidOutput, as_reward
from arena.games.engines.python.table import PythonTable
from arena.games.engines.single_player.masks import MASK, for_sampling, legal_actions
from arena.games.engines.single_player.observations import OBSERVATION
from arena.games.engines.single_player.parts import SLOTS, GamePart, GymEnv, wrapped
from arena.games.engines.single_player.spaces import ObservationConverter, nearest

Parts = Mapping[str, Sequence[GamePart]]
"""By slot."""


class SinglePlayerTable(PythonTable):
    def __init__(self, make_env: Callable[[], GymEnv], parts: Parts) -> None:
        self.env = engine = make_env()
        try:
            if parts.get("reward"):
                self.env = _Scored(engine, self)
            for slot in SLOTS:
                for part in parts.get(slot, ()):
                    self.env = wrapped(slot, part, self.env)
            self.converter = ObservationConverter(
                self.env.observation_space, OBSERVATION + _after("state", parts)
            )
        except BaseException:
            engine.close()
            raise
        self._paid_after = _after("reward", parts)
        self._space: Any = self.env.action_space
        self._discrete = isinstance(self._space, spaces.Discrete)
        self._all = range(spaces.flatdim(self._space))
        self._start = int(getattr(self._space, "start", 0)) if self._discrete else 0

    def deal(self, seed: int) -> None:
        self._observed, self._info = self.env.reset(seed=seed % 2**31)
        self.player, self.truncated = 0, False

    def act(self, action: Any) -> tuple[float]:
        self.score = 0.0
        chosen = action + self._start if self._discrete else nearest(self._space, action)
        self._observed, reward, ended, cut, self._info = self.env.step(chosen)
        reward = as_reward(reward, self._paid_after)
        if ended or cut:
            self.player, self.truncated = OVER, not ended
        return (reward,)

    def observe(self, seat: int) -> np.ndarray:
        return self.converter(self._observed)

    def check_observation(self, seat: int) -> None:
        self.converter.check(self._observed)

    def legal(self) -> Collection[int]:
        if MASK not in self._info:
            return self._all
        if not self._discrete:
            for_sampling(self._space, self._info[MASK])  # refuses a mask that forbids anything
            return self._all
        legal = legal_actions(self._space, self._info[MASK])
        if not legal and self.player != OVER:
            raise InvalidOutput(
                "the game goes on, and its mask allows no action. A mask, and any subset of its "
                "actions, must leave at least one"
            )
        return legal

    def final_legal(self) -> Mapping[int, Collection[int]]:
        return {0: self.legal()}

    def native(self) -> GymEnv:
        return self.env

    def close(self) -> None:
        self.env.close()


class _Scored(Wrapper[Any, Any, Any, Any]):
    """Below every reward builder, it tells the table the game's own reward."""

    def __init__(self, env: GymEnv, table: SinglePlayerTable) -> None:
        super().__init__(env)
        self._table = table

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        outcome = self.env.step(action)
        self._table.score += as_reward(outcome[1])
        return outcome


def _after(slot: str, parts: Parts) -> str:
    """For a message: the last part that a value has passed."""
    listed = parts.get(slot)
    return f" after the {SLOTS[slot].kind} {type(listed[-1]).__name__}" if listed else ""

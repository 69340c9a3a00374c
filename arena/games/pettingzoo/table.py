"""A PettingZoo environment as one table."""

from collections.abc import Callable
from typing import Any

import numpy as np

from arena.core.step import OVER
from arena.games.pettingzoo.spaces import Seating
from arena.games.python.table import PythonTable


class TurnBasedTable(PythonTable):
    def __init__(self, make_env: Callable[[], Any], seating: Seating) -> None:
        self._env, self._seating = make_env(), seating

    def deal(self, seed: int) -> None:
        self._env.reset(seed=seed % 2**31)
        self._find_player()

    def act(self, action: int) -> list[float]:
        self._env.step(self._seating.action(self.player, action))
        rewards = self._seating.rewards(self._env.rewards)
        self._find_player()
        return rewards

    def observe(self, seat: int) -> np.ndarray:
        agent = self._seating.agents[seat]
        if seat == self.player:
            return self._seating.obs(seat, self._observed)
        return self._seating.obs(
            seat, self._env.observe(agent) if agent in self._env.agents else None
        )

    def legal(self) -> list[int]:
        return self._seating.legal(self.player, self._observed, self._info)

    def close(self) -> None:
        self._env.close()

    def _find_player(self) -> None:
        """Step past the agents that are done, unless all are."""
        env = self._env
        while True:
            ended, cut = env.terminations, env.truncations
            if all(ended[agent] or cut[agent] for agent in env.agents):
                self.player = OVER
                self.truncated = not all(ended[agent] for agent in env.agents)
                return
            agent = env.agent_selection
            if not (ended[agent] or cut[agent]):
                self.player = self._seating.seats[agent]
                self._observed, self._info = env.observe(agent), env.infos[agent]
                return
            env.step(None)


class ParallelTable(PythonTable):
    """The agents choose in turn, and the environment steps once all have."""

    def __init__(self, make_env: Callable[[], Any], seating: Seating) -> None:
        self._env, self._seating = make_env(), seating

    def deal(self, seed: int) -> None:
        self._observed, self._infos = self._env.reset(seed=seed % 2**31)
        self._start_round(self._env.agents)

    def act(self, action: int) -> list[float] | None:
        self._chosen[self._seating.agents[self.player]] = self._seating.action(self.player, action)
        if self._waiting:
            self.player = self._waiting.pop()
            return None
        self._observed, rewards, ended, cut, self._infos = self._env.step(self._chosen)
        self.truncated = any(cut[agent] and not ended.get(agent) for agent in cut)
        self._start_round(
            [each for each in self._env.agents if not (ended.get(each) or cut.get(each))]
        )
        return self._seating.rewards(rewards)

    def observe(self, seat: int) -> np.ndarray:
        return self._seating.obs(seat, self._observed.get(self._seating.agents[seat]))

    def legal(self) -> list[int]:
        agent = self._seating.agents[self.player]
        return self._seating.legal(self.player, self._observed[agent], self._infos.get(agent, {}))

    def close(self) -> None:
        self._env.close()

    def _start_round(self, agents: list[Any]) -> None:
        self._chosen: dict[Any, int] = {}
        self._waiting = sorted((self._seating.seats[agent] for agent in agents), reverse=True)
        self.player = self._waiting.pop() if agents else OVER
        self.truncated = self.truncated and not agents

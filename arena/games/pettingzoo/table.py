"""A PettingZoo environment as one table."""

from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from arena.core.errors import GameFailed
from arena.core.step import OVER
from arena.games.pettingzoo.spaces import Seating
from arena.games.python.table import PythonTable


class TurnBasedTable(PythonTable):
    def __init__(self, make_env: Callable[[], Any], seating: Seating) -> None:
        self._env, self._seating = make_env(), seating

    def deal(self, seed: int) -> None:
        self._env.reset(seed=seed % 2**31)
        self._left_with: dict[Any, Any] = {}  # the last observation of each agent that is gone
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
        if agent in self._env.agents:
            return self._seating.obs(seat, self._env.observe(agent))
        return self._seating.obs(seat, self._left_with.get(agent))

    def legal(self) -> list[int]:
        legal = self._seating.legal(self.player, self._observed, self._info)
        if not legal:
            raise GameFailed(
                f"It is the turn of {self._env.agent_selection}, whose action_mask allows nothing."
            )
        return legal

    def final_legal(self) -> Mapping[int, Collection[int]]:
        env, seats = self._env, self._seating.seats
        return {
            seats[agent]: self._seating.legal(seats[agent], env.observe(agent), env.infos[agent])
            for agent in env.agents
            if not env.terminations[agent]
        }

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
            self._left_with[agent] = deepcopy(env.observe(agent))
            env.step(None)


class ParallelTable(PythonTable):
    """The agents choose in turn, and the environment steps once all have."""

    def __init__(self, make_env: Callable[[], Any], seating: Seating) -> None:
        self._env, self._seating = make_env(), seating

    def deal(self, seed: int) -> None:
        self._observed, self._infos = self._env.reset(seed=seed % 2**31)
        self._left_with: dict[Any, Any] = {}
        self._start_round(self._env.agents)

    def act(self, action: int) -> list[float] | None:
        self._chosen[self._seating.agents[self.player]] = self._seating.action(self.player, action)
        if self._waiting:
            self.player = self._waiting.pop()
            return None
        self._observed, rewards, ended, cut, self._infos = self._env.step(self._chosen)
        self.truncated = any(cut[agent] and not ended.get(agent) for agent in cut)
        playing = [each for each in self._env.agents if not (ended.get(each) or cut.get(each))]
        for agent in self._observed.keys() - playing:
            self._left_with[agent] = deepcopy(self._observed[agent])
        self._start_round(playing)
        return self._seating.rewards(rewards)

    def observe(self, seat: int) -> np.ndarray:
        agent = self._seating.agents[seat]
        return self._seating.obs(seat, self._observed.get(agent, self._left_with.get(agent)))

    def legal(self) -> list[int]:
        """Every agent must send an action, so one that has none sends the first."""
        return self._allowed(self._seating.agents[self.player]) or [0]

    def final_legal(self) -> Mapping[int, Collection[int]]:
        seats = self._seating.seats
        return {seats[agent]: self._allowed(agent) for agent in seats if agent in self._observed}

    def close(self) -> None:
        self._env.close()

    def _allowed(self, agent: Any) -> list[int]:
        seat = self._seating.seats[agent]
        return self._seating.legal(seat, self._observed[agent], self._infos.get(agent, {}))

    def _start_round(self, agents: list[Any]) -> None:
        self._chosen: dict[Any, int] = {}
        self._waiting = sorted((self._seating.seats[agent] for agent in agents), reverse=True)
        self.player = self._waiting.pop() if agents else OVER
        self.truncated = self.truncated and not agents

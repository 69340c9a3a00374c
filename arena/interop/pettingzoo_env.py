"""One table as a PettingZoo environment."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from arena.games.game import Game
from arena.interop.one_table import OneTable


class TableEnv(AECEnv):
    render_mode = "ansi"

    def __init__(self, game: str | Game) -> None:
        super().__init__()
        self._table = OneTable(game)
        self._rng: np.random.Generator | None = None  # made at a reset, so that copies differ
        spec = self._table.spec
        self.metadata = {"name": spec.name, "render_modes": ["ansi"], "is_parallelizable": False}
        self.possible_agents = [f"player_{seat}" for seat in range(spec.seats)]
        self.action_spaces = {
            agent: spaces.Discrete(len(spec.actions)) for agent in self.possible_agents
        }
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=copy.deepcopy(self._table.observation_space),
                action_mask=spaces.Box(0, 1, (len(spec.actions),), np.int8),
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None or self._rng is None:
            self._rng = np.random.default_rng(seed)
        self._table.deal(self._rng)
        self.agents = list(self.possible_agents)
        self.agent_selection = self.agents[self._table.player]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        seat = self.possible_agents.index(agent)
        return {"observation": self._table.obs(seat), "action_mask": self._table.mask(seat)}

    def step(self, action: Any) -> None:
        table = self._table
        if table.over:
            return self._was_dead_step(action)
        self.rewards = dict(zip(self.agents, table.play(action).tolist(), strict=True))
        self._cumulative_rewards[self.agent_selection] = 0.0
        self._accumulate_rewards()
        for seat, agent in enumerate(self.agents):
            self.terminations[agent], self.truncations[agent] = table.ending(seat)
        self.agent_selection = self.agents[0 if table.over else table.player]

    def render(self) -> str:
        """What the seat to act may know."""
        table = self._table
        return "The game is over." if table.over else str(table.env.view(0, table.player))

    def close(self) -> None:
        self._table.close()

"""A PettingZoo environment as one table."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np

from arena.core.step import OVER
from arena.games.adapters.pettingzoo.spaces import AgentSpaces
from arena.games.engines.python.checks import InvalidOutput, as_numbers
from arena.games.engines.python.table import PythonTable
from arena.games.engines.single_player.masks import MASK


class _Table(PythonTable):
    """Each agent has an ending of its own: the first that the environment reports for it."""

    def __init__(
        self,
        make_env: Callable[[], Any],
        agent_spaces: AgentSpaces,
        likely_mistakes: dict[str, str] | None = None,
    ) -> None:
        """`likely_mistakes` collects what looks like a mistake in the observations."""
        self._env, self._spaces, self._likely_mistakes = make_env(), agent_spaces, likely_mistakes
        self._was_cut: dict[Any, bool] = {}  # by agent that is done: truncated, or terminated
        self._left_with: dict[Any, tuple[Any, Any]] = {}  # its last observation and info

    def observe(self, seat: int) -> np.ndarray:
        observed = self._shown(seat)[0]
        if seat == self.player:
            obs = self._spaces.obs(seat, observed)
            if self._likely_mistakes is not None:
                if as_numbers(obs) is None:  # profiling has no batch, whose check would name it
                    self.check_observation(seat)
                for where, mistake in self._spaces.likely_mistakes(seat, observed):
                    self._likely_mistakes.setdefault(where, mistake)
            return obs
        if observed is not None and self._is_going(self._spaces.agents[seat]):
            return self._spaces.obs(seat, observed)
        with suppress(InvalidOutput):  # no learner sees it, so it need not fit its space
            self._spaces.check(seat, observed)
            return self._spaces.obs(seat, observed)
        return np.zeros(self._spaces.shape, self._spaces.dtype)

    def check_observation(self, seat: int) -> None:
        self._spaces.check(seat, self._shown(seat)[0])

    def truncated_seats(self) -> list[int]:
        return [seat for agent, seat in self._spaces.seats.items() if self._is_going(agent)]

    def final_legal(self) -> Mapping[int, Collection[int]]:
        return {
            seat: self._spaces.legal(seat, *self._shown(seat), over=True)
            for seat in self.truncated_seats()
        }

    def close(self) -> None:
        self._env.close()

    def _is_going(self, agent: Any) -> bool:
        """Whether it is in the game, or would be but for a limit."""
        return self._was_cut.get(agent, agent in self._env.agents)

    @abstractmethod
    def _shown(self, seat: int) -> tuple[Any, Any]:
        """A seat's observation and info. Both are None if it has not been in the game."""


class TurnBasedTable(_Table):
    def deal(self, seed: int) -> None:
        self._env.reset(seed=seed % 2**31)
        self._was_cut, self._left_with = {}, {}
        self._last_turn: dict[Any, tuple[Any, Any]] = {}
        self._find_player([0.0] * len(self._spaces.agents))

    def act(self, action: int) -> list[float]:
        self._env.step(self._spaces.action(self.player, action))
        rewards = self._spaces.rewards(self._env.rewards)
        self._find_player(rewards)
        return rewards

    def legal(self) -> list[int]:
        legal = self._spaces.legal(self.player, *self._turn)
        if not legal:
            raise InvalidOutput(
                f"it is the turn of {self._env.agent_selection}, whose action_mask allows nothing"
            )
        return legal

    def _shown(self, seat: int) -> tuple[Any, Any]:
        agent = self._spaces.agents[seat]
        if seat == self.player:
            return self._turn
        return self._left_with.get(agent) or self._look(agent)

    def _look(self, agent: Any) -> tuple[Any, Any]:
        """If the environment shows it nothing any more, its last turn stands."""
        env, observed = self._env, None
        if agent in env.agents:
            observed = env.observe(agent)
        elif self._was_cut.get(agent):
            with suppress(LookupError, ValueError):  # the environment may have forgotten it
                observed = env.observe(agent)
        if observed is None:
            return self._last_turn.get(agent, (None, None))
        return observed, env.infos.get(agent)

    def _find_player(self, rewards: list[float]) -> None:
        """Step past the agents that are done, unless all are. Those steps may add to `rewards`."""
        env = self._env
        while True:
            ended, cut, agents = env.terminations, env.truncations, env.agents
            done: list[Any] = []
            if any(ended.values()) or any(cut.values()):
                done = [agent for agent in {**ended, **cut} if ended.get(agent) or cut.get(agent)]
                for agent in done:
                    self._was_cut.setdefault(agent, not ended.get(agent))
            if not agents or (done and all(agent in done for agent in agents)):
                last = agents or [agent for agent in done if agent not in self._left_with]
                self.player, self.truncated = OVER, any(self._was_cut[agent] for agent in last)
                return
            agent = env.agent_selection
            if agent not in done:
                self.player = self._spaces.seat(agent)
                self._turn = self._last_turn[agent] = env.observe(agent), env.infos[agent]
                self._was_cut.pop(agent, None)  # it may be back in the game
                self._left_with.pop(agent, None)
                return
            self._left_with[agent] = _copied(*self._look(agent))
            self._step_past(rewards)

    def _step_past(self, rewards: list[float]) -> None:
        """Totals are compared, because an environment may leave the last `rewards` standing."""
        before = dict(getattr(self._env, "_cumulative_rewards", {}))
        self._env.step(None)
        for agent, total in getattr(self._env, "_cumulative_rewards", {}).items():
            if total != before.get(agent, 0) and agent in self._spaces.seats:
                seat = self._spaces.seats[agent]
                rewards[seat] = rewards[seat] + self._env.rewards.get(agent, 0)


class ParallelTable(_Table):
    """The agents choose in turn, and the environment steps once all have."""

    def deal(self, seed: int) -> None:
        self._observed, self._infos = self._env.reset(seed=seed % 2**31)
        self._was_cut, self._left_with, self.truncated = {}, {}, False
        self._start_round(self._env.agents)

    def act(self, action: int) -> list[float] | None:
        self._chosen[self._spaces.agents[self.player]] = self._spaces.action(self.player, action)
        self.mid_round = bool(self._waiting)
        if self._waiting:
            self.player = self._waiting.pop()
            return None
        acted, before = list(self._chosen), dict(self._observed)
        self._observed, rewards, ended, cut, self._infos = self._env.step(self._chosen)
        playing = [each for each in self._env.agents if not (ended.get(each) or cut.get(each))]
        for agent in set(acted).difference(playing):
            self._was_cut[agent] = bool(cut.get(agent) and not ended.get(agent))
            observed = self._observed.get(agent)
            if observed is None:  # some environments show an agent nothing once it is done
                observed = before.get(agent)
            self._left_with[agent] = _copied(observed, self._infos.get(agent))
        self.truncated = not playing and any(self._was_cut[agent] for agent in acted)
        self._start_round(playing)
        return self._spaces.rewards(rewards)

    def legal(self) -> list[int]:
        """Every agent must send an action, so one that has none sends the first."""
        return self._spaces.legal(self.player, *self._shown(self.player)) or [0]

    def _shown(self, seat: int) -> tuple[Any, Any]:
        agent = self._spaces.agents[seat]
        return self._left_with.get(agent) or (self._observed.get(agent), self._infos.get(agent))

    def _start_round(self, agents: list[Any]) -> None:
        self._chosen: dict[Any, int] = {}
        self._waiting = sorted(map(self._spaces.seat, agents), reverse=True)
        self.player, self.mid_round = self._waiting.pop() if agents else OVER, False
        for agent in agents if self._was_cut else ():  # it may be back in the game
            self._was_cut.pop(agent, None)
            self._left_with.pop(agent, None)


def _copied(observed: Any, info: Any) -> tuple[Any, Any]:
    """The environment may change them later. Of the info, only the mask is of use."""
    masked = isinstance(info, Mapping) and MASK in info
    return deepcopy((observed, {MASK: info[MASK]} if masked else None))

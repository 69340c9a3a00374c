"""Agents to and from RLCard."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arena.agents.loading import Entrant, load
from arena.core.errors import ArenaError
from arena.core.policy import Policy, ask
from arena.core.sampling import sample
from arena.core.streams import stream
from arena.games.adapters.rlcard.bots import RLCardAgents
from arena.games.adapters.rlcard.corrections import corrected_obs
from arena.games.adapters.rlcard.table import padded
from arena.games.catalog import find_game
from arena.games.game import Game

_LANDLORD_VALUES = 790
_LAYOUTS = {(901,): "rlcard:doudizhu", (4, 4, 15): "rlcard:uno", (72,): "rlcard:limit-holdem"}
"""By the shape of an observation, for a policy that names no game."""


def to_rlcard_agent(entrant: Entrant, *, seed: int = 0) -> "RLCardAgent":
    """An agent for RLCard's `env.set_agents`. It can hold any seat, and several at once.

    Args:
        entrant: For that `rlcard:` game, or for `doudizhu`. It must have no memory and no search.
        seed: Of its choices.

    Example:
        >>> import rlcard
        >>> env = rlcard.make("leduc-holdem")
        >>> env.set_agents([arena.to_rlcard_agent("random")] * 2)
    """
    policy = load(entrant)
    if policy.has_memory:
        raise ArenaError(
            f"{policy.name} has memory, and RLCard tells an agent neither its seat nor when a game "
            "begins. Play it in arena, against arena.from_rlcard_agent(...)."
        )
    if policy.searches:
        raise ArenaError(
            f"{policy.name} searches, and RLCard gives an agent no table to search from. Play it "
            "in arena, against arena.from_rlcard_agent(...)."
        )
    if policy.spec and policy.spec.layout == "doudizhu":
        policy = load(policy, "rlcard:doudizhu")
    return RLCardAgent(policy, stream(seed, "rlcard agent"))


def from_rlcard_agent(agent: Any, game: str | Game, *, name: str | None = None) -> Policy:
    """An entrant from one of RLCard's agents. It plays by `eval_step`.

    Args:
        agent: One with `eval_step` and `use_raw`, or a list of one a seat.
        game: An `rlcard:` game.
        name: What tournaments call it.

    Example:
        >>> from rlcard.agents.random_agent import RandomAgent
        >>> entrant = arena.from_rlcard_agent(RandomAgent(4), "rlcard:leduc-holdem")
    """
    spec = find_game(game).spec
    if not spec.layout.startswith("rlcard:"):
        raise ArenaError(
            f"An RLCard agent plays RLCard's games, such as rlcard:uno, not {spec.name}."
        )
    agents = list(agent) if isinstance(agent, Sequence) else [agent] * spec.seats
    if len(agents) != spec.seats:
        raise ArenaError(f"{spec.name} needs one agent, or a list of {spec.seats}: one a seat.")
    for each in agents:
        if not (hasattr(each, "eval_step") and hasattr(each, "use_raw")):
            raise ArenaError(f"{each!r:.60} is no RLCard agent: it lacks eval_step or use_raw.")
    return RLCardAgents(name or type(agents[0]).__name__, spec, agents)


class RLCardAgent:
    """The agent that `arena.to_rlcard_agent` gives."""

    use_raw = False

    def __init__(self, policy: Policy, rng: np.random.Generator) -> None:
        self._policy, self._rng = policy, rng

    def step(self, state: Mapping[str, Any]) -> int:
        return self.eval_step(state)[0]

    def eval_step(self, state: Mapping[str, Any]) -> tuple[int, dict[str, Any]]:
        """The action, and under `probs` the probability of each legal one by its number."""
        spec, obs, actions = self._policy.spec, np.asarray(state["obs"]), state["legal_actions"]
        seat = None
        if spec:
            if spec.layout == "rlcard:doudizhu" and obs.size == _LANDLORD_VALUES:
                obs = padded(obs, math.prod(spec.obs_shape))
            if obs.shape != spec.obs_shape or max(actions) >= len(spec.actions):
                raise ArenaError(
                    f"{self._policy.name} is an agent for {spec.name}, and this state is from "
                    "another game. Train an agent for the rlcard: game that you play."
                )
            obs = corrected_obs(spec.layout, {**state, "obs": obs})
            if spec.layout == "rlcard:doudizhu" and "raw_obs" in state:
                seat = np.array([state["raw_obs"]["self"]])
        else:
            obs = corrected_obs(_LAYOUTS.get(obs.shape, ""), state)
        legal = np.zeros((1, len(spec.actions) if spec else max(actions) + 1), bool)
        legal[0, list(actions)] = True
        probabilities = ask(self._policy, obs[None], legal, seat)
        chances = {action: float(probabilities[0, action]) for action in actions}
        return int(sample(probabilities, self._rng)[0]), {"probs": chances}

"""Default settings for a game that nobody has tuned, from its size and its random play."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from arena.core.spec import GameSpec
from arena.games.presets.search import with_search

_MEMORY_BYTES = 400_000_000  # for a replay memory or a reservoir
_BATCH_OUTPUTS = 2**21
_SHORT = 20  # moves. In longer games a best response is too hard to find for fictitious play.


class GameProfile(NamedTuple):
    """What random play shows of a game."""

    moves: float
    """In a typical game."""
    payoff: float
    """The size of a typical payoff."""
    truncates: bool = False
    replayable: bool = True


def with_presets(
    spec: GameSpec, profile: GameProfile, seconds_a_move: float, bluffing: bool
) -> GameSpec:
    """`seconds_a_move` is a guess for the library. `bluffing`: good play must be unpredictable."""
    actions, values = len(spec.actions), math.prod(spec.obs_shape)
    obs_bytes = values * np.dtype(spec.obs_dtype).itemsize
    seconds_a_move += 10e-6 + 0.03e-6 * (values + actions)  # the learner's part
    games_a_second = 1 / (seconds_a_move * profile.moves)
    # A step of 50 ms spreads its fixed costs, and evens out the shares of workers.
    tables = int(np.clip(_power_of_two(0.05 / seconds_a_move), 16, 1024))
    learning_tables = min(tables, 512)
    decisions = profile.moves / spec.seats
    shared = {
        "agent.hidden": [128, 128],
        "agent.discount": 0.99 if profile.truncates else 1.0,
        "train.threads": 1,
        "train.tables": learning_tables,
    }
    dqn = {
        "agent.reward_scale": _power_of_two(1 / profile.payoff),
        "agent.replay": min(200_000, _MEMORY_BYTES // (2 * (obs_bytes + actions))),
        "agent.batch": min(512, max(16, _BATCH_OUTPUTS // (values + actions))),
        "agent.learning_rate": 0.003 if profile.moves <= _SHORT else 0.001,
        "agent.final_exploration": 0.15 if profile.moves <= _SHORT else 0.02,
        "agent.target_every": 20,
        "agent.dueling": True,
        "agent.n_step": 1 if decisions < 10 else 5,
        "train.rollout": int(np.clip(profile.moves / 8, 1, 32)),
    }
    nfsp = {
        "agent.reward_scale": _power_of_two(4 / profile.payoff),
        "agent.reservoir": min(2_000_000, _MEMORY_BYTES // (obs_bytes + 5 * actions)),
        "agent.batch": min(1024, max(16, _BATCH_OUTPUTS // (values + actions))),
        "agent.learning_rate": 0.004,
        "agent.hidden": [64, 64],
        "train.rollout": min(16, 2048 // learning_tables),
    }
    gradients = {
        "agent.reward_scale": _power_of_two(1 / profile.payoff),
        "train.rollout": int(np.clip(profile.moves / 2, 2, 32)),
    }
    reactive = "nfsp" if bluffing and spec.seats > 1 and profile.moves <= _SHORT else "dqn"
    spec = dataclasses.replace(
        spec,
        replayable=profile.replayable,
        tables=tables,
        games_a_second=games_a_second,
        learner="" if spec.perfect_information else reactive,
        tuned={"dqn": shared | dqn, "nfsp": shared | nfsp}
        | dict.fromkeys(("pg", "ppo", "mmd"), shared | gradients),
    )
    scale = {"agent.reward_scale": dqn["agent.reward_scale"]}
    return with_search(spec, profile.moves, **scale)


def _power_of_two(value: float) -> float:
    return 2.0 ** round(math.log2(value))

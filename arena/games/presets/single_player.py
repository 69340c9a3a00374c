"""Default settings for a one-player game, from its spaces and its speed."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from arena.core.fields import is_image, planes
from arena.core.literals import round_count
from arena.core.spec import GameSpec

_SECONDS = 120  # of a default run, at the guessed speed
_OF_A_RUN = ("tables", "rollout", "threads", "evaluations", "evaluation_games")
_TABLE_STATES = 1000
_REPLAY_BYTES = 800_000_000


class EnvProfile(NamedTuple):
    """Guesses about an environment. No clock is read, so defaults are the same anywhere."""

    seconds_a_step: float
    steps_a_game: float
    reward: float = 1.0
    """The size of a step's reward, where there is one."""
    most_tables: int = 64
    """Few where each table is a process."""


def with_presets(
    spec: GameSpec, profile: EnvProfile, tuned: Mapping[str, Mapping[str, Any]], stack: int
) -> GameSpec:
    """`tuned` is the engine's. Its first learner is the default, if that fits the spaces.

    `stack` is the frames of an observation, of which a step adds one to a replay memory.
    """
    seconds = profile.seconds_a_step + (1e-3 if spec.has_images else 50e-6)  # the learner's part
    scale = 2.0 ** -round(math.log2(profile.reward))
    shared = {
        "agent.discount": 0.99,
        "train.threads": 1,
        "train.tables": min(16, profile.most_tables),
        "train.evaluations": 10,
        "train.evaluation_games": min(8, profile.most_tables),
        "steps": round_count(_SECONDS / seconds),
    }
    network = shared | {"agent.reward_scale": scale} | _encoder_settings(spec)
    values = network | {
        "agent.learning_rate": 0.0005 if spec.has_images else 0.001,
        "agent.exploration": 1.0,
        "agent.explore": "epsilon(over=0.2)",
    }
    replay = {
        "agent.replay": min(
            100_000, _REPLAY_BYTES * stack // sum(each.bytes for each in spec.arrays)
        ),
        "agent.n_step": 3,
        "train.rollout": 8,
    }
    gradients = network | {
        "agent.reward_scale": scale / 8,
        "agent.trace": 0.95,
        "agent.layer_norm": False,
        "agent.momentum": 0.9,
        "agent.balance": 0,
        "agent.averaging": 0.02,
        "agent.learning_rate": 0.0003 if spec.has_images else 0.002,
        "agent.critic_learning_rate": 0.0005 if spec.has_images else 0.003,
    }
    entropy = {"agent.standardise": True, "agent.entropy": 0.01, "agent.final_entropy": 0.0}
    usual: dict[str, dict[str, Any]] = {
        "dqn": values
        | replay
        | {
            "agent.batch": 32 if spec.has_images else 128,
            "agent.updates_per_decision": 0.125,
            "agent.target_every": 100,
            "agent.dueling": True,
        },
        "nfsp": network | {"agent.learning_rate": values["agent.learning_rate"]},
        "sarsa": values
        | {
            "agent.reward_scale": scale / 8,
            "agent.epochs": 2,
            "agent.minibatches": 4,
            "train.rollout": 16,
        },
        "q-table": shared
        | {"agent.exploration": 1.0, "agent.explore": "epsilon(over=0.7)", "train.rollout": 32},
        "ddpg": network | replay | {"train.tables": min(4, profile.most_tables)},
        "pg": gradients | entropy | {"agent.critic_steps": 4, "train.rollout": 16},
        "mmd": gradients | {"agent.pull": 0.01, "agent.final_pull": 0.0, "train.rollout": 16},
        "ppo": gradients
        | entropy
        | {
            "agent.epochs": 4,
            "agent.minibatches": 4,
            "agent.critic_steps": 4,
            "agent.critic_minibatches": 4,
            "train.rollout": 64,
        },
        "ars": {key: shared[key] for key in shared if not key.startswith("agent.")}
        | {
            "agent.directions": 16,
            "agent.games": 1,
            "agent.top_share": 0.5,
            "agent.noise": 0.1,
            "agent.learning_rate": 0.1,
            "agent.normalise": True,
            "agent.greedy": True,
            "train.tables": min(32, profile.most_tables),
        },
    }
    fits = {"ddpg": spec.continuous, "q-table": _is_small(spec)}
    fits |= dict.fromkeys(("dqn", "sarsa"), not spec.continuous)
    by_spaces = (
        "q-table" if fits["q-table"] else "dqn" if spec.has_images and fits["dqn"] else "ppo"
    )
    learner = next(iter(tuned), by_spaces)
    return dataclasses.replace(
        spec,
        tables=profile.most_tables,
        steps_a_second=1 / seconds,
        games_a_second=1 / (seconds * profile.steps_a_game),
        learner=learner if fits.get(learner, True) else by_spaces,
        tuned={name: {**usual[name], **tuned.get(name, {})} for name in usual},
    )


def with_memory(spec: GameSpec) -> GameSpec:
    """An update takes a step for each move of a rollout, so short ones, whole, are quickest."""
    if spec.has_images or "ppo" not in spec.tuned:
        return spec
    passes = {"epochs": 6, "minibatches": 1, "critic_steps": 6, "critic_minibatches": 1}
    ppo = preset(spec.tuned["ppo"]["steps"], rollout=16, trace=0.8, **passes)
    return dataclasses.replace(spec, tuned={**spec.tuned, "ppo": {**spec.tuned["ppo"], **ppo}})


def preset(steps: int, **settings: Any) -> dict[str, Any]:
    """A learner's entry in `tuned`, from settings without their section."""
    keys = (f"{'train' if key in _OF_A_RUN else 'agent'}.{key}" for key in settings)
    return {"steps": steps, **dict(zip(keys, settings.values(), strict=True))}


def _is_small(spec: GameSpec) -> bool:
    """Whether an observation is a few choices, each one-hot."""
    flat = spec.obs_dtype == "uint8" and len(spec.obs_shape) == 1 and not spec.obs_fields
    return flat and not spec.continuous and spec.obs_shape[0] <= _TABLE_STATES


def _encoder_settings(spec: GameSpec) -> dict[str, Any]:
    sides = [min(planes(array.shape)[1:]) for array in spec.arrays if is_image(array.shape)]
    if not sides:
        return {"agent.normalise": any(array.dtype == "float32" for array in spec.arrays)}
    first = "conv(16,8,4)" if min(sides) >= 60 else "conv(16,4,2)"
    layers = [first, "conv(32,4,2)"] if min(sides) >= 16 else ["conv(16,3,1)", "conv(32,3,1)"]
    return {"agent.layers": layers, "agent.hidden": [256], "train.checkpoint_seconds": 120}

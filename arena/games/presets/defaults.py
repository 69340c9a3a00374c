"""The learner and its settings for a game that nobody has tuned, from its profile and a budget.

The rules were fitted on the eight development games of `benchmarks/untuned_games.py`.
"""

import math
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from arena.core.literals import round_count
from arena.core.spec import GameSpec
from arena.games.presets.search import with_search
from arena.games.profile import GameProfile

USUAL_SECONDS = 120
"""Of a default run, at the guessed speed."""
COMPILED_GAIN = 3
"""On `learning_seconds`, since a compiled game's observations are mostly bytes."""
_TRIED_GAIN = 15  # the same for a move that is only tried, by a CFR learner
_FEW_ACTIONS = 16
_MEMORY_BYTES = 400_000_000  # for a replay memory, a reservoir, or the games in play
_BATCH_OUTPUTS = 2**21
_FAST_WEIGHTS = 400_000  # up to which a network runs in compiled loops
_FEWEST_UPDATES = 2000  # of DQN, whose values move back one step for each copy of its target
_BLUFFING = 4  # decisions of a seat. A game that ends as soon is one of betting or bidding.
_FICTITIOUS_PLAY = 2_000_000  # moves. With fewer, its average is still mostly noise.


def with_profile(spec: GameSpec, profile: GameProfile, seconds_a_move: float) -> GameSpec:
    """For another library's game. `seconds_a_move` is a guess for that library."""
    seconds_a_move += learning_seconds(spec)
    spec = replace(
        spec,
        profile=profile,
        replayable=profile.replayable,
        # A step of 50 ms spreads its fixed costs, and evens out the shares of workers.
        tables=_power_of_two(0.05 / seconds_a_move, 16, 1024),
        games_a_second=1 / (seconds_a_move * profile.moves),
    )
    return with_search(spec, profile.moves)


def learning_seconds(spec: GameSpec) -> float:
    """A guess at what a learner takes for a move, on a slow machine."""
    return 10e-6 + 0.03e-6 * (_values(spec) + spec.legal_width)


def with_defaults(spec: GameSpec, games: float | None = None) -> GameSpec:
    """With a `learner`, and `tuned` for each. What the spec says itself stays.

    `games` is the budget. A spec without a profile is left as it is.
    """
    if not (profile := spec.profile):
        return spec
    # Where the speed of training is known, it shows if trained play is shorter than random play.
    length = min(profile.moves, COMPILED_GAIN / learning_seconds(spec) / spec.games_a_second)
    moves = length * (games or USUAL_SECONDS * spec.games_a_second)
    usual = _settings(spec, profile, max(moves, 1))
    own = {name: dict(spec.tuned.get(name, {})) for name in usual}
    tuned = {name: with_discount_of(own[name], usual[name]) | own[name] for name in usual}
    learner = spec.learner or _learner(spec, profile, moves)
    return replace(spec, profile=None, learner=learner, tuned={**spec.tuned, **tuned})


def with_discount_of(keys: Container[str], usual: Mapping[str, Any]) -> dict[str, Any]:
    """The usual settings, for someone who sets these `keys`.

    Under another discount, the usual offset could pay a seat for ending its game, or for not.
    """
    dropped = "agent.reward_offset" if "agent.discount" in keys else ""
    return {key: usual[key] for key in usual if key != dropped}


def default_learner(spec: GameSpec) -> str:
    return with_defaults(spec).learner or ("nfsp" if spec.seats > 1 else "dqn")


def _learner(spec: GameSpec, profile: GameProfile, moves: float) -> str:
    """Greedy play is learned soonest, but a rival who must guess can exploit it."""
    if spec.continuous:
        return "ppo"
    if spec.seats == 1:
        return "dqn"
    has_rivals = spec.sides > 1 and (profile.has_rivals or spec.competitive or spec.zero_sum)
    if has_rivals and profile.hides_something and not spec.perfect_information:
        if profile.moves <= _BLUFFING * spec.seats:
            is_plain = not (spec.listed or spec.has_images or profile.truncates)
            if profile.is_compiled and spec.seats == 2 and is_plain:
                return "deep-dcfr"
            return "nfsp" if moves >= _FICTITIOUS_PLAY and not profile.hides_moves else "mmd"
        if profile.hides_moves and spec.sides == 2:
            return "mmd"
    holds_games = 16 * profile.moves * _row_bytes(spec) <= _MEMORY_BYTES
    return "dmc" if holds_games and not profile.truncates else "dqn"


def _settings(spec: GameSpec, profile: GameProfile, moves: float) -> dict[str, dict[str, Any]]:
    """By learner. `moves` is the budget."""
    decisions, row_bytes = profile.moves / spec.seats, _row_bytes(spec)
    width = 256 if moves >= 200_000_000 else 128
    width = max(32, min(width, _power_of_two(0.7 * _FAST_WEIGHTS / _values(spec), 1, width)))
    largest_batch = _largest_batch(spec)
    batch = min(largest_batch, _power_of_two(moves**0.5 / 8, 128, 1024))
    rollout = int(np.clip(profile.moves, 2, 32))
    in_play = _MEMORY_BYTES / row_bytes / max(profile.moves, rollout)
    tables = min(spec.tables, _power_of_two(min(in_play, 2 * moves**0.5 / rollout), 16, 4096))
    payoffs = {"agent.reward_scale": 1 / profile.unit, "agent.reward_offset": profile.offset}
    exact = payoffs | {"agent.discount": 1.0}
    # Where a game can stand still, undiscounted values are their own targets, and may diverge.
    if profile.truncates or profile.repeats or not profile.payoffs_vary:  # so its end matters
        exact |= {"agent.discount": 0.99, "agent.reward_offset": 0.0}
    shared = exact | {"agent.hidden": [width, width], "train.threads": 1, "train.tables": tables}
    trace = round(float(np.clip(1 - 4 / decisions, 0.3, 0.8)), 2)
    rate = float(f"{np.clip(0.003 * (300 / _values(spec)) ** 0.5, 0.0005, 0.003):.2g}")
    is_slow = spec.games_a_second * profile.moves * learning_seconds(spec) < 1 / 4  # to play
    dmc = {
        "agent.layer_norm": True,
        "agent.learning_rate": rate,
        "agent.batch": batch,
        "agent.epochs": 1 + is_slow,
        "agent.trace": trace,
        "agent.exploration": 0.2,
        "agent.final_exploration": 0.02,
        "train.rollout": rollout,
    }
    values = {}
    if decisions > 15 and profile.lengths_vary and exact["agent.discount"] == 1:
        # Or values may favour moves that never end the game. With no rival who could end it, only
        # the game's own payoffs say whether that is better.
        values["agent.discount"] = round(min(1 - 0.25 / decisions, 0.995), 4)
        values |= {"agent.reward_offset": 0.0} if spec.sides == 1 else {}
    dqn = {
        "agent.replay": min(200_000, _MEMORY_BYTES // (2 * row_bytes)),
        "agent.batch": min(512, largest_batch),
        "agent.learning_rate": 0.003 if profile.moves <= 20 else 0.001,
        "agent.final_exploration": 0.15 if profile.moves <= 20 else 0.02,
        "agent.updates_per_decision": float(f"{np.clip(_FEWEST_UPDATES / moves, 0.005, 0.05):.2g}"),
        "agent.target_every": 20,
        "agent.dueling": True,
        "agent.n_step": 1 if decisions < 10 else 5,
        "train.tables": min(spec.tables, 512),
        "train.rollout": int(np.clip(profile.moves / 8, 1, 32)),
    }
    nfsp_tables = min(spec.tables, 1024)
    nfsp = {
        "agent.reward_scale": 4 / profile.unit,
        "agent.reservoir": min(2_000_000, _reservoir_rows(spec)),
        "agent.batch": min(2048, largest_batch),
        "agent.hidden": [64, 64],
        "agent.learning_rate": round(4 * rate, 5) if decisions <= _BLUFFING else rate,
        "train.tables": nfsp_tables,
        "train.rollout": min(16, 1024 // nfsp_tables),
    }
    minibatches = int(np.clip(tables * rollout // 1024, 1, 4))
    gradients = {
        "agent.learning_rate": rate,
        "agent.critic_learning_rate": round(1.5 * rate, 5),
        "agent.critic_minibatches": minibatches,
        "agent.balance": 0,
        "agent.trace": max(trace, 0.6),
        "train.rollout": rollout,
    }
    # The more decisions share one payoff, the less each has to set against this weight.
    weight = round(float(np.clip(0.35 / decisions, 0.005, 0.1)), 3)
    pull = {"agent.pull": weight, "agent.final_pull": round(weight / 4, 4)}
    entropy = {"agent.entropy": 2 * weight, "agent.final_entropy": round(weight / 2, 4)}
    usual: dict[str, dict[str, Any]] = {
        "dmc": dmc | values,
        "dqn": dqn | values,
        "nfsp": nfsp | values,
        "mmd": gradients | pull | {"agent.minibatches": minibatches},
        "ppo": gradients | entropy | {"agent.minibatches": minibatches},
        "pg": gradients | entropy,
        "sarsa": {"agent.learning_rate": rate, "train.rollout": rollout} | values,
    }
    apart = {"q-table": exact, "alphazero": payoffs} | _neural_cfr(spec, profile)
    return {name: shared | usual[name] for name in usual} | apart


def _neural_cfr(spec: GameSpec, profile: GameProfile) -> dict[str, dict[str, Any]]:
    """By learner. The budget is in steps, since a deal may take ten of them or thousands."""
    is_small = profile.moves <= _BLUFFING * spec.seats and spec.legal_width <= _FEW_ACTIONS
    shared = {
        "steps": round_count(_TRIED_GAIN * USUAL_SECONDS / learning_seconds(spec)),
        "agent.branches": 2 if is_small else 1,
        "agent.reservoir": min(1_000_000, _reservoir_rows(spec)),
        "agent.batch": min(4096, _largest_batch(spec)),
        "train.threads": 1,
    }
    return {
        "deep-dcfr": shared | {"agent.reward_scale": 0.5 / profile.unit},
        "deep-cfr": shared | {"agent.reward_scale": 1 / profile.unit},
    }


def _reservoir_rows(spec: GameSpec) -> int:
    return _MEMORY_BYTES // (_row_bytes(spec) + 4 * spec.legal_width)


def _largest_batch(spec: GameSpec) -> int:
    return max(16, _BATCH_OUTPUTS // (_values(spec) + spec.legal_width))


def _values(spec: GameSpec) -> int:
    return math.prod(spec.obs_shape)


def _row_bytes(spec: GameSpec) -> int:
    legal = spec.legal_width * np.dtype(spec.legal_dtype).itemsize
    return _values(spec) * np.dtype(spec.obs_dtype).itemsize + legal


def _power_of_two(value: float, least: int, most: int) -> int:
    """The nearest."""
    return int(np.clip(2 ** round(math.log2(max(value, 1))), least, most))

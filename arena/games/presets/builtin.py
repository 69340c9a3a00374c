"""Settings that were tuned for arena's own games. Each function gives fields of a `GameSpec`."""

import math
from collections.abc import Sequence
from typing import Any

from arena.games.profile import GameProfile

_MOST_RAISES, _MOST_LINES = 6, 10_000


def kuhn(players: int) -> dict[str, Any]:
    gradients = {"games": 2_000_000, "train.threads": 1, "train.rollout": 2}
    regrets = {"agent.moves": 16_384, "agent.visit_power": 1, "train.threads": 1}
    return {
        "tables": 4096,
        "learner": "deep-dcfr" if players == 2 else "nfsp",
        "tuned": {
            "nfsp": {"games": 10_000_000, "agent.reward_scale": 8, "train.threads": 1},
            "deep-dcfr": {"games": 10_000_000, "agent.reward_scale": 0.2, **regrets},
            **dict.fromkeys(("pg", "ppo"), gradients),
            "mmd": {"games": 2_000_000},
            "dqn": {"games": 500_000, "train.threads": 1},
        },
    }


def leduc(players: int) -> dict[str, Any]:
    gradients = {"agent.balance": 0, "train.tables": 8192, "train.rollout": 2, "train.threads": 1}
    entropy = {"games": 20_000_000, "agent.entropy": 0.4, "agent.final_entropy": 0.2, **gradients}
    magnet = {"agent.pull": 0.3, "agent.final_pull": 0.12, "agent.critic_sees_all": True}
    heads_up = {  # a best response that finds rare bluffs sooner
        "agent.final_exploration": 0.07,  # at 0.04, one run in six lost its strength near the end
        "agent.temperature": 0.1,
        "agent.cooling": 0.25,
        "agent.recency": 1.5,
        "agent.momentum": 0.3,
        "agent.final_learning_rate_share": 0.4,
        "agent.batch": 1024,
    }
    return {
        "tables": 16_384,
        "games_a_second": 250_000 if players == 2 else 100_000,
        "learner": "deep-dcfr" if players == 2 else "nfsp",
        "tuned": {
            "nfsp": {"games": 50_000_000, "train.threads": 1, **(heads_up if players == 2 else {})},
            "deep-dcfr": {"games": 15_000_000, "agent.reward_scale": 0.3, "train.threads": 1},
            "mmd": {"games": 30_000_000, **magnet, **gradients},
            "pg": entropy,
            "ppo": entropy,
            "dqn": {"games": 1_000_000, "train.threads": 1},
        },
    }


def liars_dice(dice: int) -> dict[str, Any]:
    shared = {"games": 20_000_000, "agent.hidden": [128, 128], "train.threads": 1}
    mmd = {
        "agent.pull": 0.1,
        "agent.final_pull": 0.03,
        "agent.learning_rate": 0.002,
        "agent.critic_learning_rate": 0.004,
        "agent.balance": 0,
        "train.rollout": 2,
    }
    nfsp = {"agent.reward_scale": 4, "agent.learning_rate": 0.004}
    regrets = {
        "games": 10_000_000,
        "agent.hidden": [128, 64],
        "agent.reward_scale": 0.4,
        "agent.learning_rate": 0.003,
        "agent.final_learning_rate_share": 0.3,
        "agent.branches": 2 if dice == 1 else 1,
        "agent.reservoir": 2_000_000,
    }
    tuned = {"mmd": shared | mmd, "nfsp": shared | nfsp, "deep-dcfr": shared | regrets}
    return {"tables": 4096, "learner": "deep-dcfr", "tuned": tuned}


def blackjack() -> dict[str, Any]:
    mmd = {
        "games": 40_000_000,
        "agent.pull": 0.05,
        "agent.final_pull": 0,
        "agent.exploration": 0.1,
        "agent.averaging": 0.1,
        "train.tables": 4096,
        "train.rollout": 2,
        "train.threads": 1,
    }
    dqn = {
        "games": 20_000_000,
        "agent.updates_per_decision": 0.0005,
        "agent.batch": 2048,
        "agent.replay": 1_000_000,
        "agent.final_exploration": 0.1,
        "train.threads": 1,
    }
    return {"tables": 8192, "learner": "mmd", "tuned": {"mmd": mmd, "dqn": dqn}}


def maze() -> dict[str, Any]:
    return {"learner": "value-iteration", "tuned": {"value-iteration": {"agent.discount": 1.0}}}


def uno() -> dict[str, Any]:
    shared = {
        "games": 1_000_000,
        "agent.hidden": [128, 128],
        "agent.learning_rate": 0.001,
        "train.threads": 1,
        "train.tables": 1024,
        "train.rollout": 8,
    }
    return {
        "tables": 2048,
        "games_a_second": 5000,
        "steps_a_second": 300_000,
        "learner": "dmc",
        "tuned": {
            # Luck swamps the final return. Undiscounted, a trace favours drawing for ever.
            "dmc": shared | {"train.rollout": 32, "agent.trace": 0.85, "agent.discount": 0.99},
            "nfsp": shared | {"agent.reservoir": 500_000, "agent.temperature": 0.03},
        },
    }


def doudizhu(bombs: bool) -> dict[str, Any]:
    shared = {
        "games": 200_000,
        "agent.hidden": [256, 256],
        "agent.reward_scale": 0.5 if bombs else 1.0,
        "agent.learning_rate": 0.001,
        "train.threads": 1,
        "train.tables": 512,
        "train.rollout": 8,
    }
    gradients = shared | {"agent.critic_learning_rate": 0.001, "agent.balance": 0}
    entropy = gradients | {"agent.entropy": 0.02, "agent.final_entropy": 0.005}
    dmc = _scoring_moves("start=0.05,end=0.01") | {
        "games": 1_000_000,
        "agent.layer_norm": True,
        "agent.learning_rate": 0.0015,
        "agent.trace": 0.5,
        "train.rollout": 16,
    }
    tuned = {
        "dmc": shared | dmc,
        "dqn": shared | {"agent.replay": 100_000, "agent.n_step": 5, "agent.exploration": 0.1},
        "nfsp": shared
        | {"agent.reservoir": 100_000, "agent.temperature": 0.05, "agent.batch": 512},
        "mmd": gradients | {"agent.pull": 0.02, "agent.final_pull": 0.005},
        "pg": entropy,
        "ppo": entropy,
    }
    return {
        "tables": 1024,
        "games_a_second": 1500,
        "steps_a_second": 60_000,
        "learner": "dmc",
        "tuned": tuned,
    }


def hearts() -> dict[str, Any]:
    profile = GameProfile(moves=61, unit=6.5, hides_moves=True, lengths_vary=False)
    return _card_game(profile, "start=0.7,end=0.03,schedule=exponential", {"agent.trace": 0.4})


def spades() -> dict[str, Any]:
    """At a lower temperature, nil is tried too rarely to be learned."""
    profile = GameProfile(moves=56, unit=80, lengths_vary=False)
    return _card_game(profile, "start=0.8,end=0.2,schedule=exponential", {"agent.trace": 0.4})


def gin_rummy() -> dict[str, Any]:
    """Its profile is that of good play. Random play hardly ever knocks."""
    own: dict[str, Any] = {
        "agent.win_bonus": 300,
        "agent.reward_scale": 0.003,
        "agent.discount": 0.995,
    }
    own |= {"agent.trace": 0.4, "agent.move_hidden": [128, 64]}
    return _card_game(GameProfile(moves=50, unit=25), "start=0.05,end=0.03", own)


def _card_game(profile: GameProfile, temperature: str, own: dict[str, Any]) -> dict[str, Any]:
    """The profile and the budget give all other settings."""
    tuned = {"dmc": _scoring_moves(temperature) | own}
    return {"tables": 1024, "games_a_second": 4000, "profile": profile, "tuned": tuned}


def _scoring_moves(temperature: str) -> dict[str, Any]:
    return {
        "agent.hidden": [256, 128],
        "agent.move_inputs": True,
        "agent.move_hidden": [64, 32],
        # A uniformly random bid or discard spoils a whole hand, so it tries the plausible ones.
        "agent.explore": f"boltzmann({temperature})",
    }


def holdem_learner(players: int, stack: float, fractions: Sequence[float], cap: int | None) -> str:
    """A table is far better heads-up, unless a `stack` of big blinds allows too many raises.

    With more seats it takes longer than a network to get good.
    """
    raises = math.log(max(1, stack / 2), 1 + 2 * min(fractions, default=1))
    is_small = (
        cap <= _MOST_RAISES if cap else raises < math.log(_MOST_LINES, 1 + max(1, len(fractions)))
    )
    return "mccfr" if players == 2 and is_small else "mmd"


def holdem(players: int, big_blind: int, limit: bool, sized: bool, learner: str) -> dict[str, Any]:
    """It is `sized` if its menu has a raise that is a share of the pot."""
    payoff = big_blind * (2.5 if limit else 10)  # the size of a typical one
    shared = {
        "games": 10_000_000,
        "agent.hidden": [128, 128],
        "agent.reward_scale": 1 / payoff,
        "train.threads": 1,
    }
    gradients = {
        "agent.learning_rate": 0.001,
        "agent.critic_learning_rate": 0.002,
        "agent.balance": 0,
    }
    entropy = shared | gradients | {"agent.entropy": 0.05, "agent.final_entropy": 0.01}
    nfsp = {
        "agent.reward_scale": 4 / payoff,
        "agent.learning_rate": 0.002,
        "agent.reservoir": 500_000,
    }
    tuned = {  # the first trains exploiters
        "mmd": shared | gradients | {"agent.pull": 0.05, "agent.final_pull": 0.01},
        "pg": entropy,
        "ppo": entropy,
        "dqn": shared | {"games": 2_000_000, "agent.learning_rate": 0.001},
        "nfsp": shared | nfsp,
        "mccfr": {
            "games": 50_000_000,
            "agent.abstraction": "holdem",
            "agent.deals": 65_536,
            "agent.growth": 64,
            "agent.prune": 5,
            "agent.exploration": 0.02,
            "train.evaluations": 10,  # each copies the whole table
            "train.snapshots": 0,
            "train.checkpoint_seconds": 300,
        },
    }
    if players > 2:  # a rare pot is met most in the first, wild deals, so the average forgets them
        tuned["mccfr"] |= {"agent.deals": 131_072, "agent.prune": 2, "agent.gamma": 4}
        tuned["mccfr"]["agent.purification"] = 3
        tuned["mccfr"]["agent.exploration"] = round(0.02 / (players - 1), 4)  # for all rivals
    elif sized:  # an iteration has one set of sizes, so it needs many
        odd = "holdem(odd_sizes=0.6)"
        tuned["mccfr"] |= {"agent.abstraction": odd, "agent.deals": 4096, "agent.prune": 2.5}
    return {"tables": 1024, "games_a_second": 30_000, "learner": learner, "tuned": tuned}


def flop_holdem(big_blind: int) -> dict[str, Any]:
    tuned = holdem(2, big_blind, True, False, "mmd")["tuned"]
    del tuned["mccfr"]
    tuned["deep-dcfr"] = {
        "games": 10_000_000,
        "agent.hidden": [128, 64],
        "agent.reward_scale": 0.07 / big_blind,
        "agent.moves": 16_384,
        "agent.updates": 2,
        "agent.batch": 2048,
        "agent.balance": 0,
        "train.threads": 1,
        "train.checkpoint_seconds": 300,
    }
    return {"learner": "deep-dcfr", "tuned": tuned}


def connect_four() -> dict[str, Any]:
    return {"tables": 4096, "games_a_second": 50_000}


def othello() -> dict[str, Any]:
    return {"tables": 2048, "games_a_second": 20_000}


def phantom_game() -> dict[str, Any]:
    profile = GameProfile(moves=10, unit=0.9, hides_moves=True)
    mmd = {"agent.pull": 0.15, "agent.final_pull": 0.05}  # with the usual pull, self-play cycles
    return {"tables": 2048, "games_a_second": 50_000, "profile": profile, "tuned": {"mmd": mmd}}

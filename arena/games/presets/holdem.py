"""Settings that were tuned for limit and no-limit hold'em."""

from typing import Any


def holdem(big_blind: int, limit: bool) -> dict[str, Any]:
    """The fields of its `GameSpec` that are about training."""
    typical_payoff = big_blind * (2.5 if limit else 10)
    return {
        "tables": 1024,
        "games_a_second": 30_000,
        "learner": "mmd",
        "tuned": _tuned(typical_payoff),
    }


def _tuned(payoff: float) -> dict[str, dict[str, Any]]:
    """`payoff` is the size of a typical one."""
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
    return {
        "mmd": shared | gradients | {"agent.pull": 0.05, "agent.final_pull": 0.01},
        "pg": entropy,
        "ppo": entropy,
        "dqn": shared | {"games": 2_000_000, "agent.learning_rate": 0.001},
        "nfsp": shared
        | {
            "agent.reward_scale": 4 / payoff,
            "agent.learning_rate": 0.002,
            "agent.reservoir": 500_000,
        },
    }

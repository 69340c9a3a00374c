"""Settings that were tuned for single environments: the default learner, and each one's."""

from typing import Any

from arena.games.solo.defaults import tuning

TUNED: dict[str, tuple[str, dict[str, dict[str, Any]]]] = {
    "CartPole-v1": (
        "ppo",
        {
            "ppo": tuning(
                24_000,
                rollout=16,
                epochs=3,
                minibatches=1,
                critic_minibatches=1,
                learning_rate=0.005,
                critic_learning_rate=0.01,
                entropy=0.0,
                discount=0.98,
                trace=0.8,
                evaluations=3,
            ),
            "pg": tuning(80_000),
            "ars": tuning(150_000),
            "dqn": tuning(60_000),
            "sarsa": tuning(150_000),
        },
    ),
    "FrozenLake-v1": ("q-table", {"q-table": tuning(300_000, evaluation_games=64)}),
    "Taxi-v4": (
        "q-table",
        {"q-table": tuning(300_000, learning_rate=0.5, final_learning_rate_share=0.2)},
    ),
    "Pendulum-v1": ("ddpg", {"ddpg": tuning(30_000, reward_scale=0.125)}),
}

"""Guesses at Gymnasium's speed, and tuned settings."""

from typing import Any

from arena.games.presets.single_player import EnvProfile, preset

SECONDS_A_STEP = 100e-6
SECONDS_A_QUICK_STEP = 20e-6  # in classic control and toy text
ATARI = EnvProfile(1e-3, 1000, most_tables=16)

# Every step costs 1 until a distant goal, whose value has to travel far and soon.
_RACE: dict[str, Any] = {
    "rollout": 32,
    "n_step": 8,
    "reward_scale": 0.0625,
    "learning_rate": 0.003,
    "updates_per_decision": 0.05,
    "target_every": 30,
    "exploration": 0.2,
    "final_exploration": 0.02,
}
# A landing pays 100 at the end of several hundred steps.
_LANDING: dict[str, Any] = {
    "rollout": 16,
    "hidden": [128, 128],
    "reward_scale": 0.1,
    "discount": 0.995,
    "n_step": 5,
    "batch": 256,
    "updates_per_decision": 0.0625,
}

TUNED: dict[str, dict[str, dict[str, Any]]] = {
    "CartPole-v1": {
        "ppo": preset(
            20_000,
            rollout=16,
            activation="gelu",
            trace=0.9,
            epochs=3,
            minibatches=1,
            critic_steps=8,
            critic_minibatches=1,
            learning_rate=0.005,
            critic_learning_rate=0.01,
            entropy=0.0,
            evaluations=3,
        ),
        "pg": preset(80_000),
        "ars": preset(150_000),
        "dqn": preset(60_000),
        "sarsa": preset(150_000, rollout=32, trace=0.9, learning_rate=0.0005),
    },
    "FrozenLake-v1": {"q-table": preset(300_000, evaluation_games=64)},
    "Taxi-v4": {"q-table": preset(300_000, learning_rate=0.5, final_learning_rate_share=0.2)},
    "Acrobot-v1": {
        "dqn": preset(200_000, **_RACE),
        # Until it first reaches the goal, standardised advantages would be noise at full size.
        "pg": preset(
            400_000,
            tables=8,
            rollout=64,
            reward_scale=0.02,
            learning_rate=0.0007,
            critic_learning_rate=0.01,
            critic_steps=8,
            standardise=False,
            entropy=0.0,
        ),
    },
    "MountainCar-v0": {"dqn": preset(200_000, **_RACE)},
    "Pendulum-v1": {"ddpg": preset(30_000, reward_scale=0.125)},
    "LunarLander-v3": {
        # With the usual spread of continuous actions, half of the seeds end below a score of 200.
        "ppo": preset(600_000, discount=0.995, trace=0.97, spread=0.3),
        "dqn": preset(400_000, **_LANDING, target_every=50),
        "ddpg": preset(
            200_000,
            **_LANDING,
            tables=16,
            target_share=0.05,
            layer_norm=True,
            explore="decaying(start=0.8,end=0.1)",
        ),
    },
    "ALE/Pong-v5": {
        "dqn": preset(
            400_000,
            tables=8,
            rollout=32,
            evaluation_games=4,
            layers=["pool(2)", "conv(16,6,3)", "conv(32,3,2)"],
            hidden=[128],
            batch=64,
            updates_per_decision=0.0625,
            learning_rate=0.001,
            discount=0.98,
            n_step=10,
            priority=0.6,
            warm_up=4000,
            target_every=100,
            explore="epsilon(over=0.1)",
        )
    },
}
"""By environment and learner. The first learner is the default."""
TUNED["CartPole-v0"] = TUNED["CartPole-v1"]

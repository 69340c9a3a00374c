"""Guesses at Doom's speed, and tuned settings."""

from typing import Any

from arena.games.presets.single_player import EnvProfile, preset

_SECONDS_A_TIC, _SECONDS_A_FRAME = 40e-6, 300e-6
_MOST_TABLES = 16  # each is a process
_USUAL = {  # the tics of a game, and the size of a reward
    "Basic": (100, 64),
    "SimplerBasic": (100, 64),
    "RocketBasic": (200, 64),
    "HealthGathering": (600, 32),
    "HealthGatheringSupreme": (400, 32),
    "DefendCenter": (400, 1),
    "DefendLine": (600, 1),
    "DeadlyCorridor": (100, 32),
    "MyWayHome": (2000, 1),
    "PredictPosition": (300, 1),
    "TakeCover": (400, 16),
    "Freedoom1": (20_000, 1),
    "Freedoom2": (20_000, 1),
    "Doom": (20_000, 1),
    "Doom2": (20_000, 1),
}
_SMALL: dict[str, Any] = {
    "tables": 8,
    "layers": ["conv(8,6,3)", "conv(16,3,2)"],
    "hidden": [128],
    "batch": 64,
    "target_every": 50,
}

TUNED: dict[str, dict[str, dict[str, Any]]] = {
    "Basic": {"dqn": preset(30_000, **_SMALL, learning_rate=0.001, n_step=2)},
    "HealthGathering": {
        "dqn": preset(80_000, **_SMALL, rollout=32, n_step=10, updates_per_decision=0.1)
    },
}
"""By scenario and learner. The first learner is the default."""


def profile(scenario: str, frame_skip: int, timeout: int) -> EnvProfile:
    tics, reward = _USUAL.get(scenario, (1000, 1))
    steps = max(min(tics, timeout) / frame_skip, 1)
    return EnvProfile(_SECONDS_A_FRAME + _SECONDS_A_TIC * frame_skip, steps, reward, _MOST_TABLES)

"""Settings that were tuned for single scenarios: the default learner, and each one's."""

from typing import Any

from arena.games.presets.single_player import tuning

_SMALL: dict[str, Any] = {
    "tables": 8,
    "layers": ["conv(8,6,3)", "conv(16,3,2)"],
    "hidden": [128],
    "batch": 64,
    "target_every": 50,
}

TUNED: dict[str, tuple[str, dict[str, dict[str, Any]]]] = {
    "Basic": ("dqn", {"dqn": tuning(30_000, **_SMALL, learning_rate=0.001, n_step=2)}),
    "HealthGathering": (
        "dqn",
        {"dqn": tuning(80_000, **_SMALL, rollout=32, n_step=10, updates_per_decision=0.1)},
    ),
}

"""The default learners of schemes, oracles and the methods that learn from demonstrations."""

from typing import Any

from arena.core.settings import section
from arena.core.spec import GameSpec
from arena.games.presets.defaults import with_defaults

RESPONSE_LEARNER = "dqn"
"""Against fixed opponents, in PSRO, and in an oracle."""
LEAGUE_LEARNER = "mmd"
PLANNER = "value-iteration"
"""Turns a learned reward into a policy, in a game that has a world model."""


def learner_with_memory(spec: GameSpec, self_play: bool) -> str:
    """For a run that asks for memory, and names no learner."""
    return "mmd" if self_play and spec.sides > 1 else "ppo"


def cloning_settings(spec: GameSpec) -> dict[str, Any]:
    """Behavioural cloning takes the architecture that is tuned for the game's own learners."""
    spec = with_defaults(spec)
    usual = section({**spec.tuned.get("ppo", {}), **spec.tuned.get(spec.learner, {})}, "agent")
    tuned = {key: usual[key] for key in ("hidden", "layers", "normalise") if key in usual}
    return tuned | ({"batch": 64, "learning_rate": 0.001} if spec.has_images else {})

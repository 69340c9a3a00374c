"""The tables, the speed and the learner of a game whose spec leaves them out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from arena.core.spec import GameSpec

COMPILED = {"tables": 1024, "games_a_second": 100_000}
PYTHON = {"tables": 128, "games_a_second": 2000}


def default_learner(spec: GameSpec) -> str:
    return spec.learner or ("nfsp" if spec.seats > 1 else "dqn")


def with_defaults(spec: GameSpec, engine: Mapping[str, Any]) -> GameSpec:
    """`engine` is `COMPILED` or `PYTHON`, by how the game's rules are written."""
    filled = {field: getattr(spec, field) or usual for field, usual in engine.items()}
    return replace(spec, learner=default_learner(spec), **filled)

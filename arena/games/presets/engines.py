"""The tables and the speed of a game whose spec leaves them out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from arena.core.spec import GameSpec
from arena.games.presets.defaults import COMPILED_GAIN, learning_seconds
from arena.games.profile import GameProfile

COMPILED = {"tables": 1024, "games_a_second": 100_000}
PYTHON = {"tables": 128, "games_a_second": 2000}
MEASURED_MOVES = {True: 2000, False: 400}
"""For a profile, by whether the game is compiled."""


def with_sizes(spec: GameSpec, engine: Mapping[str, Any]) -> GameSpec:
    """`engine` is `COMPILED` or `PYTHON`, by how the game's rules are written."""
    return replace(spec, **{field: getattr(spec, field) or engine[field] for field in engine})


def guessed_speed(spec: GameSpec, profile: GameProfile, is_compiled: bool) -> dict[str, Any]:
    """Fields of the spec. A long game, or a wide one, is slower than its engine's usual guess."""
    moves_a_second = (COMPILED_GAIN if is_compiled else 1) / learning_seconds(spec)
    games_a_second = min(spec.games_a_second, moves_a_second / profile.moves)
    return {"games_a_second": games_a_second, "steps_a_second": games_a_second * profile.moves}

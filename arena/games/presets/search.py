"""Default settings of `alphazero`, for a game of perfect information that nobody has tuned."""

import math
from dataclasses import replace

import numpy as np

from arena.core.spec import GameSpec

_REPLAY_BYTES, _IN_PLAY_BYTES = 150_000_000, 100_000_000
_USUAL_MOVES = 50  # of a game whose length is not known


def with_search(spec: GameSpec, moves: float = _USUAL_MOVES) -> GameSpec:
    """For a game that has a model. What the spec says itself stays."""
    if not spec.perfect_information or spec.listed:
        return spec
    row_bytes = math.prod(spec.obs_shape) * np.dtype(spec.obs_dtype).itemsize + 5 * len(
        spec.actions
    )
    usual = {
        "steps": 1_000_000,
        "agent.replay": min(300_000, _REPLAY_BYTES // row_bytes),
        # It learns from finished games, so long ones get fewer tables.
        "train.tables": int(max(16, min(256, 25_000 / moves, _IN_PLAY_BYTES / row_bytes / moves))),
        "train.threads": 1,
        "train.evaluation_games": int(np.clip(20_000 / moves, 8, 1000)),
    }
    own = spec.tuned.get("alphazero", {})
    if "games" in own:
        del usual["steps"]
    tuned = {**spec.tuned, "alphazero": usual | dict(own)}
    return replace(spec, learner=spec.learner or "alphazero", tuned=tuned)

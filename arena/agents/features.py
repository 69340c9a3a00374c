"""An observation as the flat row that a network, or any other trained policy, reads."""

import math

import numpy as np

from arena.core.errors import ArenaError
from arena.core.spec import GameSpec


def features(spec: GameSpec, obs: np.ndarray, seat: np.ndarray | None) -> np.ndarray:
    """The flat observation, and the seat where that does not show it."""
    flat = obs.reshape(len(obs), math.prod(spec.obs_shape))
    if feature_count(spec) == flat.shape[1]:
        return flat
    if seat is None:
        raise ArenaError(f"The observations of {spec.name} do not show the seat. Pass player=.")
    return np.hstack([flat, np.reshape(seat, (-1, 1)) == np.arange(spec.seats)])


def feature_count(spec: GameSpec) -> int:
    needs_seat = spec.seats > 1 and not (spec.obs_shows_seat or spec.seats_alike)
    return math.prod(spec.obs_shape) + needs_seat * spec.seats

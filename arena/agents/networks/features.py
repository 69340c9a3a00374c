"""An observation as the flat row that a network, or any other trained policy, reads."""

import math

import numpy as np

from arena.core.errors import ArenaError
from arena.core.spec import GameSpec


def features(spec: GameSpec, obs: np.ndarray, seat: np.ndarray | None) -> np.ndarray:
    """The flat observation, and the seat where that does not show it."""
    if is_packed(spec):
        return obs
    if spec.obs_fields:
        arrays = zip(spec.unpack(obs).values(), spec.obs_fields, strict=True)
        flats = [values.reshape(len(obs), math.prod(field.shape)) for values, field in arrays]
        return np.hstack(flats, dtype=np.float32)
    flat = obs.reshape(len(obs), math.prod(spec.obs_shape))
    if not _needs_seat(spec):
        return flat
    if seat is None:
        raise ArenaError(f"The observations of {spec.name} do not show the seat. Pass player=.")
    return np.hstack([flat, np.reshape(seat, (-1, 1)) == np.arange(spec.seats)])


def feature_count(spec: GameSpec) -> int:
    return sum(math.prod(array.shape) for array in spec.arrays) + _needs_seat(spec) * spec.seats


def is_packed(spec: GameSpec) -> bool:
    """A dict with an image stays in bytes, which only a network takes apart."""
    return bool(spec.obs_fields) and spec.has_images


def _needs_seat(spec: GameSpec) -> bool:
    return spec.seats > 1 and not (spec.obs_shows_seat or spec.seats_alike)

"""A caller's situations, one or many, as the checked batches that a policy works on."""

from contextlib import suppress
from typing import Any

import numpy as np

from arena.core.errors import ArenaError
from arena.core.ragged import Ragged, are_choices, as_mask, is_listed
from arena.core.spec import GameSpec


def as_batch(spec: GameSpec, obs: Any, legal: Any) -> tuple[np.ndarray, np.ndarray]:
    """A caller's observations and masks, one of each or many, as contiguous batches."""
    if spec.continuous:
        raise ArenaError(f"The actions of {spec.name} are continuous. Ask for policy.actions(obs).")
    if spec.listed:
        return _as_listed_batch(spec, spec.pack(obs), legal)
    if isinstance(legal, Ragged):
        raise ArenaError(f"The legal actions of {spec.name} are a mask, and no lists.")
    obs, legal = spec.pack(obs), np.ascontiguousarray(legal, dtype=bool)
    if legal.ndim == 1:
        obs, legal = obs[None], legal[None]
    if obs.shape != (len(legal), *spec.obs_shape) or legal.shape[1:] != (len(spec.actions),):
        raise ArenaError(
            f"{spec.name} has observations of shape {spec.obs_shape} and a mask of "
            f"{len(spec.actions)} legal actions for each, not {obs.shape} and {legal.shape}."
        )
    return obs, legal


def _as_listed_batch(spec: GameSpec, obs: np.ndarray, legal: Any) -> tuple[np.ndarray, np.ndarray]:
    """`legal` is a `Ragged`, or the list of actions for one observation."""
    if not isinstance(legal, Ragged):
        with suppress(ArenaError, TypeError):  # a mask, say
            obs, legal = obs[None], Ragged(legal, np.array([0, len(legal)]))
    if not (isinstance(legal, Ragged) and obs.shape == (len(legal), *spec.obs_shape)):
        raise ArenaError(
            f"{spec.name} has observations of shape {spec.obs_shape}, and lists its legal actions: "
            "give step.obs and step.legal, or one row of each."
        )
    if not are_choices(legal.ids, legal.offsets, len(spec.actions)):
        raise ArenaError(
            f"{spec.name} lists its legal actions, and has no mask: give their numbers, from 0 to "
            f"{len(spec.actions) - 1:,}, and each of them once in a row."
        )
    return obs, legal.slots()


def as_asked(probabilities: np.ndarray, allowed: np.ndarray, legal: Any) -> np.ndarray:
    """The probabilities in the form of the caller's `legal`. `as_batch` made `allowed` of it."""
    if isinstance(legal, Ragged):
        return legal.gather(probabilities)
    return (
        probabilities[as_mask(allowed)]
        if is_listed(allowed)
        else probabilities.reshape(np.shape(legal))
    )


def as_rows(spec: GameSpec, obs: Any) -> tuple[np.ndarray, tuple[int, ...]]:
    """A caller's observations as a batch, and the shape of the continuous actions for them."""
    obs = spec.pack(obs)
    if not spec.continuous:
        raise ArenaError(f"The actions of {spec.name} are discrete. Ask for policy.probabilities.")
    if spec.obs_shape not in (obs.shape, obs.shape[1:]):
        raise ArenaError(
            f"{spec.name} has observations of shape {spec.obs_shape}, not {obs.shape}."
        )
    return obs.reshape(-1, *spec.obs_shape), (*obs.shape[: -len(spec.obs_shape)], len(spec.actions))

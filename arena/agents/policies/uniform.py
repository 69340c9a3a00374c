"""Uniformly random play."""

import numpy as np

from arena.core.batches import as_asked, as_batch
from arena.core.errors import ArenaError
from arena.core.policy import Moves, Policy, Turn, rescale_actions
from arena.core.ragged import Ragged, as_mask
from arena.core.spec import GameSpec


class Uniform(Policy):
    """Every legal action alike, in any game."""

    name = "random"
    recipe = "random"
    loaded_for: GameSpec | None = None
    """Which says whether one situation's legal actions are a mask or a list."""

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        if isinstance(legal, Ragged):
            return 1 / np.repeat(legal.counts, legal.counts)
        given = np.asarray(legal)
        if given.ndim == 1 and self.loaded_for:
            allowed = as_batch(self.loaded_for, obs, legal)[1]
            return as_asked(_evenly(as_mask(allowed)), allowed, legal)
        if given.ndim == 1 and given.dtype.kind in "iu":
            raise ArenaError(
                "These legal actions may be a mask or a list, and only the game can tell. Name it, "
                "as in arena.load('random', game=...), or give a mask of bools."
            )
        return _evenly(given)

    def act_continuous(self, turn: Turn, rng: np.random.Generator) -> Moves:
        return Moves.continuous(
            rescale_actions(turn.tables.spec, rng.uniform(-1, 1, turn.legal.shape))
        )


def _evenly(mask: np.ndarray) -> np.ndarray:
    weights = mask.astype(bool).astype(float)
    choices = weights @ np.ones(weights.shape[-1])  # faster than a sum over a short axis
    return weights / np.maximum(choices, 1)[..., None]


RANDOM = Uniform()

"""One game at a time, for libraries that play no batches."""

import numpy as np
from gymnasium import spaces

from arena.core.errors import ArenaError, IllegalAction
from arena.core.ragged import widened
from arena.core.spec import GameSpec
from arena.core.step import Step
from arena.core.streams import EVALUATION_DEALS
from arena.envs.env import make
from arena.games.catalog import find_game
from arena.games.game import Game


class OneTable:
    def __init__(self, game: str | Game) -> None:
        game = find_game(game)
        if game.spec.continuous or game.spec.obs_fields:
            raise ArenaError(
                f"{game.spec.name} cannot be handed to another library, which needs discrete "
                "actions and one array as the observation."
            )
        self.env, self.spec = make(game, tables=1), game.spec
        self._step: Step | None = None

    @property
    def step(self) -> Step:
        if self._step is None:
            raise ArenaError("No game is in play. Call reset() first.")
        return self._step

    @property
    def over(self) -> bool:
        return bool(self.step.terminated[0] or self.step.truncated[0])

    @property
    def player(self) -> int:
        return int(self.step.player[0])

    def deal(self, rng: np.random.Generator) -> None:
        self.env.reset([rng.integers(EVALUATION_DEALS)])
        self._step = self.env.packed

    def play(self, action: int) -> np.ndarray:
        """Returns each seat's reward."""
        if self.over:
            raise IllegalAction("The game is over. Call reset() first.")
        self.env.step(np.reshape(action, -1))
        self._step = self.env.packed
        return self._step.rewards[0]

    def obs(self, seat: int) -> np.ndarray:
        """Zeros once the game has terminated."""
        if self.step.final_obs is not None:
            return self.step.final_obs[0, seat].copy()
        if self.over or seat == self.player:
            return self.step.obs[0].copy()
        return self.env.observe(0)[seat]

    def mask(self, seat: int) -> np.ndarray:
        """Once the game is cut off, what would have been open next: a learner bootstraps on it."""
        if self.step.final_legal is not None:
            return widened(self.step.final_legal[0, seat], len(self.spec.actions)).astype(np.int8)
        legal = widened(self.step.legal[0], len(self.spec.actions))
        return (legal & (seat == self.player)).astype(np.int8)


def observation_box(spec: GameSpec) -> spaces.Box:
    """A spec states no bounds, so these are the type's own."""
    dtype = np.dtype(spec.obs_dtype)
    if dtype.kind == "b":
        return spaces.Box(0, 1, spec.obs_shape, dtype.type)
    high = np.finfo(dtype).max / 4 if dtype.kind == "f" else np.iinfo(dtype).max
    low = -high if dtype.kind == "f" else np.iinfo(dtype).min
    return spaces.Box(low, high, spec.obs_shape, dtype.type)

"""One game at a time, for libraries that play no batches."""

import pickle
from contextlib import suppress
from functools import cached_property

import numpy as np
from gymnasium import spaces

from arena.core.errors import ArenaError, IllegalAction
from arena.core.fields import is_image, planes
from arena.core.ragged import widened
from arena.core.step import Step
from arena.core.streams import EVALUATION_DEALS
from arena.envs.env import Env, make
from arena.envs.workers.packing import packed
from arena.games.catalog import find_game
from arena.games.game import Game

_BRIGHT = 64  # planes of cards or pieces hold 0s and 1s, or small counts
_LARGEST_BOARD = 31  # cells on a side
_PROBED_MOVES = 32


class OneTable:
    """A copy of it takes up the game in play by playing the same moves again."""

    def __init__(self, game: str | Game) -> None:
        game = find_game(game)
        if game.spec.continuous or game.spec.obs_fields:
            raise ArenaError(
                f"{game.spec.name} cannot be handed to another library, which needs discrete "
                "actions and one array as the observation."
            )
        self._game, self.spec = game, game.spec
        self._env: Env | None = None
        self._step: Step | None = None
        self._number = 0
        self._moves: list[np.ndarray] = []

    @property
    def env(self) -> Env:
        """Opened at its first use, since an engine cannot be shared with a forked process."""
        if self._env is None:
            self._env = make(self._game, tables=1)
            if self._step is not None:
                self._replay(self._env, self._step)
        return self._env

    @cached_property
    def observation_space(self) -> spaces.Box:
        """A spec states no bounds, so these are the type's own.

        Learners take planes of bytes from 0 to 255 for a picture, and divide them by 255. So
        planes that are no picture are handed over as float32.
        """
        dtype, shape = np.dtype(self.spec.obs_dtype), self.spec.obs_shape
        if dtype.kind == "b":
            return spaces.Box(0, 1, shape, dtype.type)
        if dtype == np.uint8 and len(shape) > 1 and not self._shows_pictures():
            return spaces.Box(0, 255, shape, np.float32)
        high = np.finfo(dtype).max / 4 if dtype.kind == "f" else np.iinfo(dtype).max
        low = -high if dtype.kind == "f" else np.iinfo(dtype).min
        return spaces.Box(low, high, shape, dtype.type)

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

    def ending(self, seat: int) -> tuple[bool, bool]:
        """Whether that seat has terminated, and whether it was truncated."""
        seats = self.step.truncated_seats
        cut = bool(self.step.truncated[0] if seats is None else seats[0, seat])
        return self.over and not cut, cut

    def deal(self, rng: np.random.Generator) -> None:
        self._step, self._number, self._moves = None, int(rng.integers(EVALUATION_DEALS)), []
        self.env.reset([self._number])
        self._step = self.env.packed

    def play(self, action: int) -> np.ndarray:
        """Returns each seat's reward."""
        if self.over:
            raise IllegalAction("The game is over. Call reset() first.")
        self.env.step(move := np.array(action).ravel())
        self._moves.append(move)
        self._step = self.env.packed
        return self._step.rewards[0]

    def obs(self, seat: int) -> np.ndarray:
        """Zeros once the game has terminated."""
        if self.step.final_obs is not None:
            obs = self.step.final_obs[0, seat]
        elif self.over or seat == self.player:
            obs = self.step.obs[0]
        else:
            obs = self.env.observe(0)[seat]
        return obs.astype(self.observation_space.dtype)

    def mask(self, seat: int) -> np.ndarray:
        """Once the game is cut off, what would have been open next: a learner bootstraps on it."""
        if self.step.final_legal is not None:
            return widened(self.step.final_legal[0, seat], len(self.spec.actions)).astype(np.int8)
        legal = widened(self.step.legal[0], len(self.spec.actions))
        return (legal & (seat == self.player)).astype(np.int8)

    def close(self) -> None:
        env, self._env, self._step = self._env, None, None
        if env:
            env.close()

    def __getstate__(self) -> bytes:
        """As bytes, since plain pickle cannot take a game from a script or a notebook."""
        return packed(vars(self) | {"_env": None})

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))

    def _replay(self, env: Env, shown: Step) -> None:
        self._step = None
        with suppress(IllegalAction):
            env.reset([self._number])
            for move in self._moves:
                env.step(move)
            if self.spec.replayable and np.array_equal(env.packed.obs, shown.obs):
                self._step = shown
                return
        raise ArenaError(
            f"{self.spec.name} does not go the same way twice, so a copy of the environment cannot "
            "take up the game in play. Call reset() first."
        )

    def _shows_pictures(self) -> bool:
        """Unless the spec says so, a guess from the size and the highest byte in random play."""
        shape = self.spec.obs_shape
        if self.spec.pixels or not is_image(shape):
            return self.spec.pixels
        with make(self._game, tables=1) as env:
            highest = env.reset().obs.max()
            for _ in range(_PROBED_MOVES):
                highest = max(highest, env.step(env.sample_actions()).obs.max())
        larger_than_boards = min(planes(shape)[1:]) > _LARGEST_BOARD
        return highest >= _BRIGHT or (larger_than_boards and highest != 1)

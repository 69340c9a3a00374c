"""The state builders that suit any engine. In a dict, each changes the arrays that it is for."""

import copy
import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from pydantic import Field

from arena.core.errors import ArenaError, needing_extra, unknown
from arena.core.fields import colours_last, is_image
from arena.games.engines.python.checks import InvalidOutput, stored
from arena.games.engines.single_player.observations import OBSERVATION, kept_as, leaf_values, member
from arena.games.engines.single_player.parts import GymEnv, StateBuilder, variable_names
from arena.games.engines.single_player.spaces import (
    MAX_VALUES,
    as_space,
    is_picture,
    leaf_of,
    leaves,
    rebuilt,
)

Side = Annotated[int, Field(ge=8, le=1024)]
_HUGE = 1e30  # some environments write the largest float for no bound


class FrameStack(StateBuilder):
    """The latest observations, oldest first. A game's first one fills the places before it.

    Images gain a first axis. Other numbers become one vector, which nothing takes for an image.
    """

    frames: Annotated[int, Field(ge=2, le=64)] = 4

    def wrap(self, env: GymEnv) -> GymEnv:
        def build(space: Any) -> "_Change | None":
            if isinstance(space, spaces.Box) and not is_image(space.shape[1:]):
                return spaces.flatten_space(space), np.ravel
            return None

        return _each_leaf(_stacked(env, self.frames), build)


class Difference(StateBuilder):
    """The change since the last observation, which is 0 at a game's start."""

    keep: bool = False
    """Show the observation too, before its change."""

    def wrap(self, env: GymEnv) -> GymEnv:
        def change(pair: np.ndarray) -> np.ndarray:
            now = pair[1].astype(np.float32)
            return np.stack([now, now - pair[0]]) if self.keep else now - pair[0]

        def build(space: Any) -> "_Change":
            if not isinstance(space, spaces.Box):
                raise ArenaError("Only numbers have a difference, and this observation is discrete")
            shape = space.shape if self.keep else space.shape[1:]
            unit = 255 if is_picture(space) else 1
            return numbers(*shape), lambda pair: change(pair) / unit

        return _each_leaf(_stacked(env, 2), build)


class Grey(StateBuilder):
    """Colour images in grey."""

    needs: ClassVar = ("colour",)

    def wrap(self, env: GymEnv) -> GymEnv:
        return _each_picture(env, wrappers.GrayscaleObservation, coloured_only=True)


class Resize(StateBuilder):
    """Images at another size."""

    needs: ClassVar = ("image",)
    height: Side = 84
    width: Side = 84

    def wrap(self, env: GymEnv) -> GymEnv:
        with needing_extra("images", "Resizing"):
            import cv2
        cv2.setNumThreads(0)  # its pool only competes with the learner's threads
        size = self.height, self.width
        return _each_picture(env, lambda one: wrappers.ResizeObservation(one, size))


class Variables(StateBuilder):
    """Shows game variables as the array `variables`, in place of any that were shown."""

    needs: ClassVar = ("variables",)
    names: tuple[str, ...] = ()
    """By default all."""
    scale: float = 1.0
    """Multiplies them."""
    only: bool = False
    """Show nothing else."""

    def wrap(self, env: GymEnv) -> GymEnv:
        names = [known_variable(env, name) for name in self.names] or list(variable_names(env))

        def values(info: Mapping[str, Any]) -> list[float]:
            return [info[name] * self.scale for name in names]

        return WithArray(env, "variables", numbers(len(names)), values, self.only)


class Normalise(StateBuilder):
    """Each number with bounds, moved to run from -1 to 1. Images stay bytes."""

    def wrap(self, env: GymEnv) -> GymEnv:
        def build(space: Any) -> "_Change | None":
            if not isinstance(space, spaces.Box) or is_picture(space):
                return None
            low, high = space.low.astype(float), space.high.astype(float)
            bounded = (low > -_HUGE) & (high < _HUGE) & (low < high)
            least, most = np.where(bounded, low, -1), np.where(bounded, high, 1)
            middle, half = (most + least) / 2, (most - least) / 2
            least, most = (((each - middle) / half).astype(np.float32) for each in (low, high))
            return spaces.Box(least, most), lambda values: np.float32((values - middle) / half)

        return _each_leaf(_Checked(env), build)


class Bins(StateBuilder):
    """Each number as one of so many equal ranges, which makes a game fit for q-table."""

    needs: ClassVar = ("numbers",)
    count: Annotated[int, Field(ge=2, le=1000)] = 10
    limit: Annotated[float, Field(gt=0)] = 3.0
    """A missing bound is taken to be this far beyond 0, or beyond the other bound."""

    def wrap(self, env: GymEnv) -> GymEnv:
        space: Any = env.observation_space
        low = np.where(space.low > -_HUGE, space.low, np.minimum(space.high, 0) - self.limit)
        high = np.where(space.high < _HUGE, space.high, np.maximum(space.low, 0) + self.limit)
        edges = np.linspace(low, high, self.count + 1)[1:-1]
        binned = spaces.MultiDiscrete([self.count] * len(low))
        numbers = _Checked(env, refuse_nan=True)  # NaN would pass for the lowest range
        return wrappers.TransformObservation(
            numbers, lambda obs: (obs >= edges).sum(axis=0), binned
        )


def numbers(*shape: int) -> spaces.Box:
    return spaces.Box(-np.inf, np.inf, shape, np.float32)


def known_variable(env: GymEnv, name: str) -> str:
    """As the engine spells it."""
    spellings = {known.lower(): known for known in variable_names(env)}
    if name.lower() not in spellings:
        raise unknown("game variable", name, spellings)
    return spellings[name.lower()]


_Change = tuple[spaces.Space[Any], Callable[[Any], Any]]


def _stacked(env: GymEnv, frames: int) -> GymEnv:
    """It stacks copies, because an environment may change the array that it gave."""
    if spaces.flatdim(env.observation_space) * frames > MAX_VALUES:
        raise ArenaError(f"It would show more than {MAX_VALUES:,} values")
    copies: GymEnv = wrappers.TransformObservation(
        _Checked(env, own_types=True), copy.deepcopy, env.observation_space
    )
    return wrappers.FrameStackObservation(copies, frames, padding_type="reset")


def _each_leaf(env: GymEnv, build: Callable[[Any], _Change | None]) -> GymEnv:
    space = env.observation_space
    changes = {path: build(leaf) or (leaf, lambda same: same) for path, leaf in leaves(space)}
    return wrappers.TransformObservation(
        env,
        lambda obs: rebuilt(space, lambda path, _: changes[path][1](leaf_of(obs, path))),
        as_space(rebuilt(space, lambda path, _: changes[path][0])),
    )


def _each_picture(
    env: GymEnv, wrapper: Callable[[GymEnv], Any], coloured_only: bool = False
) -> GymEnv:
    """Gymnasium's image wrappers take no dict, so each is set on a blank with one image."""

    def build(space: Any) -> _Change | None:
        if not is_picture(space) or (coloured_only and not colours_last(space.shape)):
            return None
        if len(space.shape) > 2 + colours_last(space.shape):
            raise ArenaError("It takes single images, and no stack or planes: put it before those")
        blank: GymEnv = gymnasium.Env()
        blank.observation_space = space
        changed = wrapper(blank)
        shape = changed.observation_space.shape
        return changed.observation_space, lambda image: changed.observation(image).reshape(shape)

    return _each_leaf(_Checked(env), build)


class _Checked(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Refuses an observation that the builder above would stretch, round or wrap.

    With `own_types`, a box must fit into its own type of number, and not only into arena's.
    `refuse_nan` is for an observation that is one vector.
    """

    def __init__(self, env: GymEnv, own_types: bool = False, refuse_nan: bool = False) -> None:
        super().__init__(env)
        self._space, self._refuse_nan = env.observation_space, refuse_nan
        self._nested = isinstance(self._space, spaces.Dict | spaces.Tuple)
        self._dtypes = [
            kept_as(leaf) if isinstance(leaf, spaces.Box) and not own_types else None
            for _, leaf in leaves(self._space)
        ]

    def reset(self, **given: Any) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(**given)
        self._latest = self._read(obs)
        return self._latest, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        obs, reward, ended, cut, info = self.env.step(action)
        try:
            self._latest = self._read(obs)
        except InvalidOutput:
            if not ended:  # no agent sees the observation after the end, so the last one stands
                raise
        return self._latest, reward, ended, cut, info

    def _read(self, obs: Any) -> Any:
        if not self._nested:
            value = member(self._space, obs, OBSERVATION, self._dtypes[0])
            if self._refuse_nan and any(map(math.isnan, value.tolist())):
                stored(value, np.float32, OBSERVATION, self._space)  # raises, and names the place
            return value
        found = zip(leaf_values(self._space, obs, OBSERVATION), self._dtypes, strict=True)
        values = iter([member(*leaf, dtype) for leaf, dtype in found])
        return rebuilt(self._space, lambda *_: next(values))


class WithArray(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Adds `read(info)` to the observation, under `name`; or with `only`, shows that alone."""

    def __init__(
        self,
        env: GymEnv,
        name: str,
        space: spaces.Box,
        read: Callable[[Any], Any],
        only: bool = False,
    ) -> None:
        super().__init__(env)
        self._name, self._dtype, self._read, self._only = name, space.dtype, read, only
        self._was_dict = isinstance(env.observation_space, spaces.Dict)
        self.observation_space = as_space(self._joined(env.observation_space, space))

    def reset(self, **given: Any) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(**given)
        return self._shown(obs, info), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        obs, reward, ended, cut, info = self.env.step(action)
        return self._shown(obs, info), reward, ended, cut, info

    def _shown(self, obs: Any, info: dict[str, Any]) -> Any:
        return self._joined(obs, np.array(self._read(info), self._dtype))

    def _joined(self, obs: Any, array: Any) -> Any:
        if self._only:
            return array
        return {**(obs if self._was_dict else {"observation": obs}), self._name: array}

"""The action wrappers that suit any engine. Each passes the legal actions on."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from pydantic import Field

from arena.core.errors import ArenaError, unknown
from arena.games.engines.python.checks import InvalidOutput
from arena.games.engines.single_player.masks import MASK, for_sampling
from arena.games.engines.single_player.parts import ActionWrapper, GymEnv, action_names
from arena.games.engines.single_player.spaces import Path, leaf_of, leaves, nearest, rebuilt

MAX_ACTIONS = 2**15
Action = int | str


class Subset(ActionWrapper):
    """Only some of the actions."""

    needs: ClassVar = ("discrete",)
    keep: Annotated[tuple[Action, ...], Field(min_length=1)]
    """By number or name."""

    def wrap(self, env: GymEnv) -> GymEnv:
        return Macros(sequences=tuple((action,) for action in self.keep), only=True).wrap(env)


class Macros(ActionWrapper):
    """Runs of actions that count as one. A run stops early at an action that is illegal."""

    needs: ClassVar = ("discrete",)
    sequences: Annotated[
        tuple[Annotated[tuple[Action, ...], Field(min_length=1)], ...], Field(min_length=1)
    ]
    """Each a list of actions, by number or name."""
    only: bool = False
    """Drop the single actions."""

    def wrap(self, env: GymEnv) -> GymEnv:
        names, start = action_names(env), int(env.action_space.start)  # type: ignore[attr-defined]
        runs = [] if self.only else [[number] for number in range(len(names))]
        runs += [[_number(names, action) for action in run] for run in self.sequences]
        if len(set(map(tuple, runs))) < len(runs):
            raise ArenaError("It lists an action twice")
        return MappedActions(
            env,
            [", ".join(names[number] for number in run) for run in runs],
            [[number + start for number in run] for run in runs],
            lambda mask, action: mask[action - start],
        )


class Discretise(ActionWrapper):
    """Each continuous number at evenly spaced values, bounds included, in every combination."""

    needs: ClassVar = ("continuous",)
    bins: Annotated[int, Field(ge=2, le=MAX_ACTIONS)] = 5

    def wrap(self, env: GymEnv) -> GymEnv:
        return _every_combination(env, self.bins)


class Flatten(ActionWrapper):
    """Compound actions as one: every combination if they are discrete, or else one vector."""

    needs: ClassVar = ("unmixed",)

    def wrap(self, env: GymEnv) -> GymEnv:
        space = env.action_space
        if is_simple(space):
            return env
        if isinstance(next(leaves(space))[1], spaces.Box):
            flat = spaces.flatten_space(space)
            return wrappers.TransformAction(env, partial(_shared_out, space), flat)
        return _every_combination(env, 0)


def is_simple(space: spaces.Space[Any]) -> bool:
    """Whether a learner can take it as it is: one choice, or one vector."""
    is_vector = isinstance(space, spaces.Box) and len(space.shape) == 1
    return is_vector or isinstance(space, spaces.Discrete)


class MappedActions(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Action n plays `runs[n]`. `allows(mask, action)` reads the mask of the game below."""

    def __init__(
        self,
        env: GymEnv,
        names: Sequence[str],
        runs: Sequence[Sequence[Any]],
        allows: Callable[[Any, Any], Any],
    ) -> None:
        super().__init__(env)
        self.action_names, self._runs, self._allows = tuple(names), runs, allows
        self.action_space = spaces.Discrete(len(runs))

    def reset(self, **given: Any) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(**given)
        return obs, self._masked(info, self._mask(info))

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        total, mask = 0.0, None
        for inner in self._runs[action]:
            if mask is not None and not self._allows(mask, inner):
                break
            obs, reward, ended, cut, info = self.env.step(inner)
            total += float(reward)
            mask = self._mask(info, ended, cut)
            if ended or cut:
                break
        return obs, total, ended, cut, self._masked(info, mask)

    def _mask(self, info: dict[str, Any], ended: bool = False, cut: bool = False) -> Any:
        if MASK not in info:
            return None
        try:
            return for_sampling(self.env.action_space, info[MASK], ended or cut)
        except InvalidOutput:
            if ended:  # no move follows
                return None
            raise

    def _masked(self, info: dict[str, Any], mask: Any) -> dict[str, Any]:
        if MASK not in info:
            return info
        flags = [mask is None or self._allows(mask, run[0]) for run in self._runs]
        return info | {MASK: np.array(flags)}


def _number(names: Sequence[str], action: Action) -> int:
    spellings = [name.lower() for name in names]
    if isinstance(action, int) and 0 <= action < len(names):
        return action
    if str(action).lower() not in spellings:
        raise unknown("action", action, spellings, f"Or give a number up to {len(names) - 1}.")
    return spellings.index(str(action).lower())


def _shared_out(space: spaces.Space[Any], row: np.ndarray) -> Any:
    left = iter(row)
    return rebuilt(space, lambda _, box: nearest(box, [next(left) for _ in box.low.flat]))


def _every_combination(env: GymEnv, bins: int) -> GymEnv:
    """The last number changes fastest."""
    space = env.action_space
    axes = {path: _axes(leaf, bins) for path, leaf in leaves(space)}
    every = [axis for listed in axes.values() for axis in listed]
    if math.prod(map(len, every)) > MAX_ACTIONS:
        raise ArenaError(f"{space} makes more than {MAX_ACTIONS:,} actions, which is the limit")

    def action(values: tuple[Any, ...]) -> Any:
        left = iter(values)

        def leaf(path: Path, own: Any) -> Any:
            return np.array([next(left) for _ in axes[path]], own.dtype).reshape(own.shape)[()]

        return rebuilt(space, leaf)

    def allows(mask: Any, chosen: Any) -> bool:
        return all(
            _leaf_allows(leaf, _mask_at(mask, path), leaf_of(chosen, path))
            for path, leaf in leaves(space)
        )

    combinations = list(itertools.product(*every))
    names = [f"({' '.join(f'{value:.4g}' for value in values)})" for values in combinations]
    return MappedActions(env, names, [[action(values)] for values in combinations], allows)


def _axes(space: Any, bins: int) -> list[Sequence[Any]]:
    """For each number of an action, the values that it takes."""
    if isinstance(space, spaces.Box):
        if not space.is_bounded():
            raise ArenaError(f"{space} has no bounds")
        steps = [nearest(space, step).ravel() for step in np.linspace(space.low, space.high, bins)]
        return [np.unique(axis).tolist() for axis in np.transpose(steps)]
    if isinstance(space, spaces.Discrete):
        return [range(space.start, space.start + space.n)]
    if isinstance(space, spaces.MultiDiscrete):
        return list(map(range, space.start.ravel(), (space.start + space.nvec).ravel()))
    if isinstance(space, spaces.MultiBinary):
        return [range(2)] * math.prod(space.shape)
    raise ArenaError(f"The actions {space} cannot be listed")


def _mask_at(mask: Any, path: Path) -> Any:
    """None, at any depth, allows all that is below it."""
    return _mask_at(mask[path[0]], path[1:]) if path and mask is not None else mask


def _leaf_allows(space: Any, mask: Any, chosen: Any) -> bool:
    """A mask has the form that Gymnasium's `sample(mask)` takes."""
    if mask is None or isinstance(space, spaces.Box):
        return True
    if isinstance(space, spaces.Discrete):
        return bool(mask[chosen - space.start])
    if isinstance(space, spaces.MultiBinary):  # 0 and 1 force a value, and 2 leaves it free
        return bool(((np.asarray(mask) == chosen) | (np.asarray(mask) == 2)).all())
    return all(leaf_of(mask, at)[value] for at, value in np.ndenumerate(chosen - space.start))

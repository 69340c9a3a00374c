"""Gymnasium's environments in the form that an `Engine` makes."""

import numbers
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.envs.registration import EnvSpec

from arena.core.errors import ArenaError
from arena.games.solo.defaults import Pace
from arena.games.solo.parts import MASK
from arena.games.solo.table import Env

_SURVEY_STEPS = 300


class Survey(NamedTuple):
    pace: Pace
    variables: tuple[str, ...]
    """The entries of `info` that are numbers from the start and at every step."""


def survey(make: Callable[[], Env], seconds_a_step: float) -> Survey:
    """From a short spell of seeded random play."""
    with closing(adapted(make, ())) as env:
        env.action_space.seed(0)
        info, games, rewards = env.reset(seed=0)[1], 1, []
        variables = [name for name in info if isinstance(info[name], numbers.Real)]
        for _ in range(_SURVEY_STEPS):
            action = env.action_space.sample(_for_sampling(env.action_space, info.get(MASK)))
            _, reward, ended, cut, info = env.step(action)
            rewards.append(abs(float(reward)))
            variables = [name for name in variables if name in info]
            if ended or cut:
                games, info = games + 1, env.reset(seed=games)[1]
    paid = [reward for reward in rewards if 0 < reward < np.inf] or [1.0]
    return Survey(
        Pace(seconds_a_step, _SURVEY_STEPS / games, float(np.median(paid))), (*variables,)
    )


def adapted(make: Callable[[], Env], variables: tuple[str, ...]) -> Env:
    env = make()
    if not isinstance(env, gymnasium.Env):
        raise ArenaError(f"{env!r:.80} is no Gymnasium environment")
    if variables:
        env.unwrapped.variable_names = variables  # type: ignore[attr-defined]
    in_obs = isinstance(env.observation_space, spaces.Dict) and MASK in env.observation_space.keys()  # noqa: SIM118
    compound = not isinstance(env.action_space, spaces.Discrete | spaces.Box)
    return _MaskInInfo(env) if in_obs or compound or env.has_wrapper_attr("action_masks") else env


def registered(entry: EnvSpec, options: Mapping[str, Any], render: bool) -> Env:
    """Without the wrappers that only check their caller, which cost a quarter of a small step."""
    env = gymnasium.make(entry, disable_env_checker=True, **options)
    modes = [mode for mode in ("rgb_array", "ansi") if mode in env.metadata.get("render_modes", ())]
    if render and modes:
        env.close()
        env = gymnasium.make(entry, disable_env_checker=True, render_mode=modes[0], **options)
    if type(env) is wrappers.TimeLimit and type(env.env) is wrappers.OrderEnforcing:
        env.env = env.env.env
    return env


def atari(entry: EnvSpec, options: Mapping[str, Any], render: bool) -> Env:
    """With the preprocessing of Machado et al. (2018). A lost life ends no game."""
    import ale_py

    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    own = dict(options)
    preprocessing = {key: own.pop(key) for key in ATARI}
    screen = "grayscale" if preprocessing["grayscale_obs"] else "rgb"
    env = registered(entry, own | {"frameskip": 1, "obs_type": screen}, render)
    engine: Any = env.unwrapped
    engine.action_names = tuple(map(str.lower, engine.get_action_meanings()))
    engine.variable_names = ("lives", "episode_frame_number")
    return wrappers.AtariPreprocessing(env, **preprocessing)


ATARI = {"frame_skip": 4, "noop_max": 30, "screen_size": 84, "grayscale_obs": True}


class _MaskInInfo(gymnasium.Wrapper[Any, Any, Any, Any]):
    """A mask may also be in the observation, or come from a method `action_masks`.

    It is passed on in the form that Gymnasium's `sample` takes.
    """

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        space = env.observation_space
        self._in_obs = isinstance(space, spaces.Dict) and MASK in space.spaces
        self._in_method = env.has_wrapper_attr("action_masks")
        if self._in_obs:
            self.observation_space = spaces.Dict(_without_mask(space))

    def reset(self, **given: Any) -> tuple[Any, dict[str, Any]]:
        return self._moved(*self.env.reset(**given))

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        obs, reward, ended, cut, info = self.env.step(action)
        obs, info = self._moved(obs, info)
        return obs, reward, ended, cut, info

    def _moved(self, obs: Any, info: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        if self._in_obs:
            obs, info = _without_mask(obs), info | {MASK: obs[MASK]}
        elif self._in_method:
            info = info | {MASK: self.env.get_wrapper_attr("action_masks")()}
        if MASK in info:
            info = info | {MASK: _for_sampling(self.action_space, info[MASK])}
        return obs, info


def _for_sampling(space: Any, mask: Any) -> Any:
    """A mask may also be one row, with a flag for each value of each number, as in MaskablePPO."""
    if mask is None or isinstance(space, spaces.Box):
        return None
    if isinstance(space, spaces.Dict):
        return {key: _for_sampling(part, mask[key]) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_for_sampling(*each) for each in zip(space.spaces, mask, strict=True))
    if isinstance(space, spaces.MultiDiscrete):
        return _by_number(space.nvec, mask)
    flags = np.asarray(mask, np.int8)
    if isinstance(space, spaces.MultiBinary) and flags.shape != space.shape:
        off, on = flags.reshape(-1, 2).T
        return (on + (on & off)).reshape(space.shape)  # 0 and 1 force a value, and 2 leaves it free
    return flags


def _by_number(counts: np.ndarray, mask: Any) -> Any:
    """Tuples that are nested as `counts` is."""
    if not counts.ndim:
        return np.asarray(mask, np.int8)
    if np.isscalar(mask[0]):
        mask = np.split(
            np.asarray(mask), np.cumsum([each.sum() for each in counts[:-1]], dtype=int)
        )
    return tuple(_by_number(*each) for each in zip(counts, mask, strict=True))


def _without_mask(parts: Any) -> dict[str, Any]:
    return {key: part for key, part in parts.items() if key != MASK}

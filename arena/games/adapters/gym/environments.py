"""Gymnasium's environments in the form that an `Engine` makes."""

import numbers
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.envs.registration import EnvSpec

from arena.core.errors import ArenaError, notify
from arena.games.engines.python.checks import InvalidOutput, as_reward
from arena.games.engines.single_player.masks import (
    MASK,
    allowed_by_both,
    for_sampling,
    without_mask,
)
from arena.games.engines.single_player.observations import likely_mistakes
from arena.games.engines.single_player.parts import GymEnv
from arena.games.presets.single_player import EnvProfile

ATARI = {"frame_skip": 4, "noop_max": 30, "screen_size": 84, "grayscale_obs": True}
"""The defaults of the options for `AtariPreprocessing`."""
_PROBE_STEPS = 300


def probe(
    name: str, make: Callable[[bool], GymEnv], seconds_a_step: float
) -> tuple[EnvProfile, tuple[str, ...]]:
    """Measure an environment by a short spell of seeded random play, and note likely mistakes.

    Also gives the entries of `info` that are numbers from the start and at every step.
    """
    with closing(adapted(make, (), False)) as env:
        env.action_space.seed(0)
        (obs, info), games, rewards = env.reset(seed=0), 1, []
        variables = [key for key in info if isinstance(info[key], numbers.Real)]
        space, mistakes = env.action_space, dict[str, str]()
        always_forced = isinstance(space, spaces.MultiBinary)
        for _ in range(_PROBE_STEPS):
            mistakes = dict(likely_mistakes(env.observation_space, obs)) | mistakes
            mask = for_sampling(space, info.get(MASK))
            always_forced = always_forced and mask is not None and bool(mask.max() < 2)
            obs, reward, ended, cut, info = env.step(space.sample(mask))
            rewards.append(abs(as_reward(reward)))
            variables = [key for key in variables if key in info]
            if ended or cut:
                games, (obs, info) = games + 1, env.reset(seed=games)
    if always_forced:
        mistakes[MASK] = (
            f"the action mask for {space} left no choice in {_PROBE_STEPS} steps. In an int8 mask "
            "1 forces a switch on, and 2 leaves it free. In a mask of bools, true leaves it free"
        )
    for mistake in mistakes.values():
        notify(f"In {name}, {mistake}.")
    paid = [reward for reward in rewards if reward > 0] or [1.0]
    return EnvProfile(seconds_a_step, _PROBE_STEPS / games, float(np.median(paid))), (*variables,)


def adapted(make: Callable[[bool], GymEnv], variables: tuple[str, ...], render: bool) -> GymEnv:
    env = make(render)
    if not isinstance(env, gymnasium.Env):
        raise ArenaError(f"{env!r:.80} is no Gymnasium environment")
    if variables:
        env.unwrapped.variable_names = variables  # type: ignore[attr-defined]
    is_dict = isinstance(env.observation_space, spaces.Dict)
    compound = not isinstance(env.action_space, spaces.Discrete | spaces.Box)
    return _MaskInInfo(env) if is_dict or compound or env.has_wrapper_attr("action_masks") else env


def registered(entry: EnvSpec, options: Mapping[str, Any], render: bool) -> GymEnv:
    """Without the wrappers that only check their caller, which cost a quarter of a small step."""
    env = gymnasium.make(entry, disable_env_checker=True, **options)
    modes = [mode for mode in ("rgb_array", "ansi") if mode in env.metadata.get("render_modes", ())]
    if render and modes:
        env.close()
        env = gymnasium.make(entry, disable_env_checker=True, render_mode=modes[0], **options)
    if type(env) is wrappers.TimeLimit and type(env.env) is wrappers.OrderEnforcing:
        env.env = env.env.env
    return env


def atari(entry: EnvSpec, options: Mapping[str, Any], render: bool) -> GymEnv:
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


class _MaskInInfo(gymnasium.Wrapper[Any, Any, Any, Any]):
    """A mask may also be in the observation, or come from a method `action_masks`.

    It is passed on in the form that Gymnasium's `sample` takes. Of several, all are obeyed.
    """

    def __init__(self, env: GymEnv) -> None:
        super().__init__(env)
        space = env.observation_space
        self._is_dict = isinstance(space, spaces.Dict)
        self._in_obs = isinstance(space, spaces.Dict) and MASK in space.spaces
        self._in_method = env.has_wrapper_attr("action_masks")
        if self._in_obs:
            self.observation_space = spaces.Dict(without_mask(space))

    def reset(self, **given: Any) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(**given)
        return self._moved(obs, info, ended=False, cut=False)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        obs, reward, ended, cut, info = self.env.step(action)
        obs, info = self._moved(obs, info, ended, cut)
        return obs, reward, ended, cut, info

    def _moved(
        self, obs: Any, info: dict[str, Any], ended: bool, cut: bool
    ) -> tuple[Any, dict[str, Any]]:
        given = {}
        if self._is_dict and isinstance(obs, Mapping) and MASK in obs:
            given[f"the observation[{MASK!r}]"], obs = obs[MASK], without_mask(obs)
        elif self._in_obs and not (ended or cut):
            raise InvalidOutput(f"the observation lacks the key {MASK!r}, which its space has")
        if self._in_method:
            method = self.env.get_wrapper_attr("action_masks")
            given["action_masks()"] = result = method() if callable(method) else method
            if result is None and not (ended or cut):
                raise InvalidOutput("action_masks() gives None, which is no mask")
        if MASK in info:
            given[f"info[{MASK!r}]"] = info[MASK]
        if not given:
            return obs, info
        space, mask, over = self.action_space, None, ended or cut
        try:
            for source, each in given.items():
                read = for_sampling(space, each, over, f"the action mask in {source}")
                mask = allowed_by_both(space, mask, read, over)
        except InvalidOutput:
            if not ended:  # after the end no move follows, so any mask will do
                raise
        return obs, info | {MASK: mask}

"""One engine as a Gymnasium environment."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import vizdoom
from gymnasium import spaces

from arena.core.errors import ArenaError
from arena.games.adapters.doom.launch import launch
from arena.games.adapters.doom.options import DoomOptions
from arena.games.adapters.doom.scenario import configured
from arena.games.engines.single_player.actions import MAX_ACTIONS
from arena.games.engines.single_player.spaces import as_space

_TICS_A_SECOND = 35
_ALWAYS = (
    *("health", "armor", "dead", "on_ground", "attack_ready", "selected_weapon"),
    *("selected_weapon_ammo", "killcount", "itemcount", "secretcount", "fragcount", "hitcount"),
    *("hits_taken", "damagecount", "damage_taken", "angle", "pitch"),
    *(f"{what}_{axis}" for what in ("position", "velocity") for axis in "xyz"),
    *(f"ammo{slot}" for slot in range(2, 8)),
)
_SIZES = {
    **{"health": 100, "armor": 100, "ammo": 50, "damage": 100, "position": 1000, "angle": 360},
    **{"pitch": 90, "velocity": 10, "selected_weapon": 10, "count": 10, "hits": 10},
}
"""An observed variable is divided by the size under the first of these words in its name."""
_OPPOSITES = {
    "move_right": "move_left",
    "move_backward": "move_forward",
    "move_down": "move_up",
    "turn_right": "turn_left",
    "look_down": "look_up",
}
_SPECTATOR = {"resolution": "640x480", "colour": True, "buffers": ()}


class Doom(gymnasium.Env[Any, Any]):
    """The engine starts with the first game, and serves all later ones."""

    engine = "doom"

    def __init__(self, cfg: Path, options: DoomOptions, render: bool = False) -> None:
        self._game = game = configured(cfg, options)
        self._options = options
        self._close: Callable[[], object] | None = None
        self._last_tic = game.get_episode_start_time() + options.timeout
        names = [button.name.lower() for button in game.get_available_buttons()]
        actions = _actions(names, options.pressed, options.delta)
        self.action_names, self._buttons = tuple(actions), list(actions.values())
        self.action_space = spaces.Discrete(len(actions))

        self._observed = [each.name.lower() for each in game.get_available_game_variables()]
        self.variable_names = tuple(dict.fromkeys((*self._observed, *_ALWAYS)))
        self._variables = [getattr(vizdoom, name.upper()) for name in self.variable_names]
        game.set_available_game_variables(self._variables)
        self._sizes = [
            next((_SIZES[word] for word in _SIZES if word in name), 1) for name in self._observed
        ]

        width, height = map(int, options.resolution.split("x"))
        self._images = ("screen", *options.buffers)
        shown: dict[str, spaces.Space[Any]] = {}
        for name in self._images:
            colours = (3,) if options.colour and name in ("screen", "automap") else ()
            shown[name] = spaces.Box(0, 255, (height, width, *colours), np.uint8)
        if self._observed:
            shown["variables"] = spaces.Box(-np.inf, np.inf, (len(self._observed),), np.float32)
        self.observation_space = as_space(shown) if len(shown) > 1 else shown["screen"]

        # An agent must see what it trained on, so a second engine plays along for people.
        self._spectator = Doom(cfg, options.model_copy(update=_SPECTATOR)) if render else None
        self.render_mode = "rgb_array" if render else None
        self.metadata = {"render_fps": _TICS_A_SECOND / options.frame_skip}

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(2**31)) if seed is None else seed
        if self._spectator:
            self._spectator.reset(seed=seed)
        self._close = self._close or launch(self._game, self)
        self._game.set_seed(seed)
        self._game.new_episode()
        return self._look()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._spectator:
            self._spectator.step(action)
        game = self._game
        left = self._last_tic - game.get_episode_time()
        tics = min(self._options.frame_skip, left)
        reward = game.make_action(self._buttons[action], tics)
        ended = game.is_episode_finished()
        obs, info = self._look()
        return obs, reward, ended, tics == left and not ended, info

    def render(self) -> Any:
        return self._spectator and self._spectator._seen["screen"]

    def close(self) -> None:
        if self._spectator:
            self._spectator.close()
        if self._close:
            self._close()
        self._close = None

    def _look(self) -> tuple[Any, dict[str, Any]]:
        """After death or the goal the engine draws nothing, and the last images stand."""
        state = self._game.get_state()
        if state is None:
            values = list(map(self._game.get_game_variable, self._variables))
        else:
            values = state.game_variables.tolist()
            self._seen = {name: getattr(state, f"{name}_buffer") for name in self._images}
        info = dict(zip(self.variable_names, values, strict=True))
        info["health"] = max(info["health"], 0.0)  # a killing blow takes it below
        obs = dict(self._seen)
        if self._observed:
            raw = [info[name] for name in self._observed]
            obs["variables"] = np.divide(raw, self._sizes, dtype=np.float32)
        return obs if len(obs) > 1 else obs["screen"], info


def _actions(buttons: Sequence[str], pressed: int, delta: float) -> dict[str, list[float]]:
    """By name, each button's value. No action holds two opposites, or picks two weapons."""
    axes: dict[str, list[tuple[str, int, float]]] = {}
    for at, button in enumerate(buttons):
        axis = "select" if button.startswith("select_") else _OPPOSITES.get(button, button)
        ways = {"_plus": delta, "_minus": -delta} if button.endswith("_delta") else {"": 1.0}
        axes.setdefault(axis, []).extend((button + way, at, ways[way]) for way in ways)
    held = (
        keys
        for count in range(min(pressed, len(axes)) + 1)
        for chosen in itertools.combinations(axes.values(), count)
        for keys in itertools.product(*chosen)
    )
    listed = {}
    for keys in held:
        values = [0.0] * len(buttons)
        for _, at, value in keys:
            values[at] = value
        listed["+".join(name for name, _, _ in keys) or "noop"] = values
        if len(listed) > MAX_ACTIONS:
            raise ArenaError(f"pressed={pressed} makes over {MAX_ACTIONS:,} actions. Lower it.")
    return listed

"""One table of DeepRTS, against a fixed opponent."""

from pathlib import Path
from typing import Annotated, Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces
from pydantic import Field

from arena.core.settings import Settings
from arena.games.adapters.deeprts.engine import module, open_match
from arena.games.adapters.deeprts.planes import PLANES, picture, planes

ACTIONS = (
    *("previous_unit", "next_unit", "move_left", "move_right", "move_up", "move_down"),
    *("move_up_left", "move_up_right", "move_down_left", "move_down_right"),
    *("attack", "harvest", "build_0", "build_1", "build_2", "wait"),
)
"""The engine counts them from 1."""
_VARIABLES = {  # the player's attribute, and the amount that shows as 1
    "gold": ("gold", 2000),
    "lumber": ("lumber", 2000),
    "stone": ("stone", 2000),
    "food": ("food", 20),
    "food_used": ("food_consumption", 20),
    "peasants": ("num_peasant", 10),
    "footmen": ("num_footman", 10),
    "archers": ("num_archer", 10),
    "town_halls": ("num_town_hall", 10),
    "barracks": ("num_barrack", 10),
    "farms": ("num_farm", 10),
    "gathered_gold": ("statistic_gathered_gold", 2000),
    "gathered_lumber": ("statistic_gathered_lumber", 2000),
    "gathered_stone": ("statistic_gathered_stone", 2000),
    "damage_done": ("statistic_damage_done", 1000),
    "damage_taken": ("statistic_damage_taken", 1000),
    "units_created": ("statistic_units_created", 20),
}


class DeepRTSOptions(Settings):
    opponent: Literal["random", "idle"] = "random"
    ticks: Annotated[int, Field(ge=1, le=1000)] = 1
    """Of the engine, for each action."""
    step_limit: Annotated[int, Field(ge=1, le=100_000)] = 2000
    """Actions, after which a game is truncated."""


class DeepRTS(gymnasium.Env[Any, Any]):
    engine = "deeprts"
    action_names = ACTIONS
    variable_names = tuple(_VARIABLES)
    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012

    def __init__(self, name: str, file: Path | None, options: DeepRTSOptions, render: bool) -> None:
        self._game, self._player, self._opponent = open_match(name, file)
        self._options, self._defeat = options, module().Constants.PlayerState.Defeat
        self.render_mode = "rgb_array" if render else None
        width, height, _ = np.shape(self._game.state)
        self.action_space = spaces.Discrete(len(ACTIONS))
        self.observation_space = spaces.Dict(
            planes=spaces.Box(0, 255, (len(PLANES), height, width), np.uint8),
            variables=spaces.Box(-np.inf, np.inf, (len(_VARIABLES),), np.float32),
        )

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._game.reset()
        self._steps = 0
        return self._shown()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        player, opponent, defeat = self._player, self._opponent, self._defeat
        player.do_action(int(action) + 1)
        if self._options.opponent == "random":
            opponent.do_action(int(self.np_random.integers(len(ACTIONS))) + 1)
        for _ in range(self._options.ticks):
            self._game.update()
            # The engine's `is_terminal` misses a game in which both fall at once.
            lost, won = (each.evaluate_player_state() == defeat for each in (player, opponent))
            if lost or won:
                break
        self._steps += 1
        ended, (obs, info) = lost or won, self._shown()
        cut = not ended and self._steps >= self._options.step_limit
        return obs, float(won - lost), ended, cut, info

    def render(self) -> Any:
        return picture(self._shown()[0]["planes"])

    def _shown(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        game, player = self._game, self._player
        info = {name: getattr(player, field) for name, (field, _) in _VARIABLES.items()}
        shares = [info[name] / much for name, (_, much) in _VARIABLES.items()]
        shown = {"planes": planes(game.state, player), "variables": np.array(shares, np.float32)}
        return shown, info

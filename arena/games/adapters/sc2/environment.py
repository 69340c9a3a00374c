"""One table of StarCraft II. It observes the economy, and state builders add the rest."""

from typing import Annotated, Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces
from pydantic import Field

from arena.core.settings import Settings
from arena.games.adapters.sc2.client import Client
from arena.games.adapters.sc2.macros import MACROS
from arena.games.adapters.sc2.maps import LOOPS_A_SECOND, MAPS
from arena.games.adapters.sc2.scene import ECONOMY, VARIABLES, MapArea, Scene, picture
from arena.games.engines.single_player.masks import MASK

_UNITS = np.array([6000 if name in ("minerals", "vespene") else 200 for name in ECONOMY])


class MapOptions(Settings):
    step_mul: Annotated[int, Field(ge=1, le=1000)] = 8
    """Game loops for each action."""
    step_limit: Annotated[int, Field(ge=0)] = 0
    """Actions, after which a game is truncated. 0 takes the map's own time."""
    resolution: Annotated[int, Field(ge=16, le=256)] = 64
    """Of the screen and the minimap."""


class MeleeOptions(MapOptions):
    step_mul: Annotated[int, Field(ge=1, le=1000)] = 16
    race: Literal["random", "terran", "zerg", "protoss"] = "random"
    """The bot's."""
    difficulty: Literal[
        "very_easy",
        "easy",
        "medium",
        "medium_hard",
        "hard",
        "harder",
        "very_hard",
        "cheat_vision",
        "cheat_money",
        "cheat_insane",
    ] = "very_easy"


class StarCraft(gymnasium.Env[Any, Any]):
    engine = "sc2"
    variable_names = VARIABLES
    metadata = {"render_modes": ["rgb_array"], "render_fps": 8}  # noqa: RUF012
    scene: Scene

    def __init__(self, name: str, options: MapOptions, render: bool) -> None:
        self.name, self.map, self.options = name, MAPS[name], options
        self.render_mode = "rgb_array" if render else None
        self.action_names = ("wait", *self.map.actions)
        self.action_space = spaces.Discrete(len(self.action_names))
        economy = spaces.Box(-np.inf, np.inf, _UNITS.shape, np.float32)
        self.observation_space = spaces.Dict({"economy": economy})
        self.draws_layers = False  # they slow the game, so a state builder must ask for them
        self._client: Client | None = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        own = self.options
        client = self._client = self._client or Client()
        bot = (own.race, own.difficulty) if isinstance(own, MeleeOptions) else None
        layers = own.resolution * self.draws_layers
        info = client.start(self.name, bot, int(self.np_random.integers(2**31)), layers)
        first = client.observe()
        self.scene, self._steps = Scene(client, MapArea.of(info, first, self.map.melee), first), 0
        return self._shown()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        before, client = self.scene, self.scene.client
        client.play(self._orders[action] or [], self.options.step_mul)
        self.scene = Scene(client, before.map_area, client.observe())
        self._steps += 1
        now, ended = self.scene.variables, self.scene.over and not self._time_is_up()
        now["outcome"] *= ended
        reward = now["outcome"] if self.map.melee else now["score"] - before.variables["score"]
        cut = not ended and (self.scene.over or self._steps >= self.options.step_limit)
        obs, info = self._shown()
        return obs, float(reward), ended, cut, info

    def render(self) -> Any:
        return picture(self.scene)

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            client.close()

    def _time_is_up(self) -> bool:
        """A mini-game reports the end of its clock like any other, at most a second early."""
        seconds = self._steps * self.options.step_mul / LOOPS_A_SECOND
        return not self.map.melee and (not self.map.enemy or seconds >= self.map.seconds - 1)

    def _shown(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        if not self.scene.over:  # then the game no longer says what is legal, so the mask stays
            self._orders = [MACROS[name](self.scene) for name in self.action_names]
        mask = np.array([orders is not None for orders in self._orders])
        economy = np.array([self.scene.variables[name] for name in ECONOMY]) / _UNITS
        return {"economy": economy.astype(np.float32)}, {**self.scene.variables, MASK: mask}

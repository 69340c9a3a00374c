"""What the player knows at one step, in the terms that macros and state builders need."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from arena.games.adapters.sc2 import terran
from arena.games.adapters.sc2.client import Client

Unit = Any
"""The protocol's message."""
OWN, NEUTRAL, ENEMY = 1, 3, 4

_PLAYER = {
    "minerals": "minerals",
    "vespene": "vespene",
    "supply_cap": "food_cap",
    "supply_used": "food_used",
    "army_supply": "food_army",
    "workers": "food_workers",
    "army": "army_count",
    "idle_workers": "idle_worker_count",
}
_SCORE = {
    "unit_value": "total_value_units",
    "structure_value": "total_value_structures",
    "killed_unit_value": "killed_value_units",
    "killed_structure_value": "killed_value_structures",
    "collected_minerals": "collected_minerals",
    "collected_vespene": "collected_vespene",
}
ECONOMY = (*_PLAYER, "supply_free")
VARIABLES = (*ECONOMY, *_SCORE, "score", "game_loop", "outcome")
_OUTCOMES = {1: 1, 2: -1}  # victory and defeat
_LAYER_TYPES = {8: np.uint8, 16: np.uint16, 32: np.int32}
_LONG_SIDE = 384  # pixels
_GROUND, _NEUTRAL, _ENEMY, _OWN = (30, 34, 40), (90, 190, 230), (230, 70, 60), (70, 210, 90)


def places(units: Sequence[Unit]) -> np.ndarray:
    """[units, 2]: x and y on the map, where y rises upward."""
    return np.array([(unit.pos.x, unit.pos.y) for unit in units]).reshape(-1, 2)


def distances(units: Sequence[Unit], point: np.ndarray) -> np.ndarray:
    return np.linalg.norm(places(units) - point, axis=1)


def nearest(units: Sequence[Unit], point: np.ndarray) -> Unit:
    return units[int(distances(units, point).argmin())]


def of_kind(units: Sequence[Unit], kinds: Collection[int]) -> list[Unit]:
    return [unit for unit in units if unit.unit_type in kinds]


class MapArea(NamedTuple):
    """The map of one game. Its view has (0, 0) at the top left and (1, 1) at the bottom right."""

    low: np.ndarray
    high: np.ndarray
    home: np.ndarray
    enemy_home: np.ndarray | None
    turned: bool
    """Whether the view is turned by half a circle, so that home is always on the left."""

    @classmethod
    def of(cls, info: Any, first: Any, melee: bool) -> "MapArea":
        area, others = info.start_raw.playable_area, info.start_raw.start_locations
        low, high = (np.array([corner.x, corner.y], float) for corner in (area.p0, area.p1))
        own = [unit for unit in first.observation.raw_data.units if unit.alliance == OWN]
        middle = (low + high) / 2
        home = np.vstack([places(of_kind(own, [terran.COMMAND_CENTER])), middle])[0]
        enemy = np.array([others[0].x, others[0].y]) if melee and others else None
        return cls(low, high, home, enemy, bool(melee and home[0] > middle[0]))

    def viewed(self, points: np.ndarray) -> np.ndarray:
        shares = (points - self.low) / (self.high - self.low)
        return np.where([self.turned, not self.turned], 1 - shares, shares)

    def point(self, viewed: np.ndarray) -> np.ndarray:
        shares = np.where([self.turned, not self.turned], 1 - viewed, viewed)
        return self.low + shares * (self.high - self.low)

    def within(self, point: np.ndarray) -> np.ndarray:
        return np.clip(point, self.low + 0.5, self.high - 0.5)

    def cells(self, units: Sequence[Unit], side: int) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of each, in a view of so many cells a side."""
        across, down = np.clip(self.viewed(places(units)) * side, 0, side - 1).astype(int).T
        return down, across


class Scene:
    def __init__(self, client: Client, map_area: MapArea, response: Any) -> None:
        self.client, self.map_area, self._seen = client, map_area, response.observation
        self.own, self.neutral, self.enemies = (
            [unit for unit in self._seen.raw_data.units if unit.alliance == side]
            for side in (OWN, NEUTRAL, ENEMY)
        )
        self.structures = of_kind(self.own, terran.STRUCTURES)
        self.finished = [unit for unit in self.structures if unit.build_progress == 1]
        self.workers = of_kind(self.own, [terran.SCV])
        civil = {*terran.STRUCTURES, terran.SCV}
        self.army = [unit for unit in self.own if unit.unit_type not in civil]
        self.over = bool(response.player_result) or client.ended

        player, score = self._seen.player_common, self._seen.score
        results = {each.player_id: each.result for each in response.player_result}
        self.variables: dict[str, float] = {
            **{name: getattr(player, field) for name, field in _PLAYER.items()},
            **{name: getattr(score.score_details, field) for name, field in _SCORE.items()},
            "supply_free": player.food_cap - player.food_used,
            "score": score.score,
            "game_loop": self._seen.game_loop,
            "outcome": _OUTCOMES.get(results.get(player.player_id, 0), 0),
        }

    @cached_property
    def centre(self) -> np.ndarray:
        """The army's mean place, or home if there is no army."""
        return places(self.army).mean(axis=0) if self.army else self.map_area.home

    @cached_property
    def abilities(self) -> dict[int, set[int]]:
        """By tag: of the finished buildings, and of one worker, who stands for all."""
        return self.client.abilities(unit.tag for unit in self.finished + self.builders[:1])

    @cached_property
    def builders(self) -> list[Unit]:
        """The workers who have nothing to build."""
        building = {each.ability for each in terran.BUILDINGS.values()}
        return [
            worker
            for worker in self.workers
            if building.isdisjoint(order.ability_id for order in worker.orders)
        ]

    def layer(self, view: str, name: str) -> np.ndarray:
        """[rows, columns] of `renders` or `minimap_renders`."""
        image = getattr(getattr(self._seen.feature_layer_data, view), name)
        values = np.frombuffer(image.data, _LAYER_TYPES[image.bits_per_pixel])
        return np.rot90(values.reshape(image.size.y, image.size.x), 2 * self.map_area.turned)


def picture(scene: Scene) -> np.ndarray:
    """The map from above, drawn from the units, so that the game needs no graphics library."""
    extent = scene.map_area.high - scene.map_area.low
    scale = _LONG_SIDE / extent.max()
    size = (extent * scale // 2 * 2).astype(int)  # video encoders want even sides
    image = np.full((size[1], size[0], 3), _GROUND, np.uint8)
    rows, columns = np.ogrid[: size[1], : size[0]]
    for units, colour in (scene.neutral, _NEUTRAL), (scene.enemies, _ENEMY), (scene.own, _OWN):
        for unit, (x, y) in zip(units, scene.map_area.viewed(places(units)) * size, strict=True):
            image[(columns - x) ** 2 + (rows - y) ** 2 <= max(unit.radius * scale, 2) ** 2] = colour
    return image

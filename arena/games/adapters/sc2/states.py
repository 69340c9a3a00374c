"""StarCraft II's state builders. Each adds its arrays to the observation, so they combine."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, ClassVar, cast

import numpy as np
from gymnasium import spaces
from pydantic import Field

from arena.core.errors import unknown
from arena.games.adapters.sc2 import terran
from arena.games.adapters.sc2.client import unit_kinds
from arena.games.adapters.sc2.environment import StarCraft
from arena.games.adapters.sc2.scene import (
    ENEMY,
    NEUTRAL,
    OWN,
    Scene,
    Unit,
    distances,
    of_kind,
    places,
)
from arena.games.engines.single_player.parts import GymEnv, StateBuilder
from arena.games.engines.single_player.states import WithArray, numbers

Cells = Annotated[int, Field(ge=1, le=64)]
_MANY = 10  # units, which show as 1
_FAR = 10  # cells of the map, which show as 1
_COUNTED = [*({each.kind} for each in terran.BUILDINGS.values()), terran.TECH_LABS]
_VISIBILITY = np.array([0, 128, 255, 0], np.uint8)  # hidden, seen before, in sight, off the map


class UnitGrid(StateBuilder):
    """Building counts, and own and enemy units in each cell, as seen from the spawn side."""

    needs: ClassVar = ("sc2",)
    cells: Cells = 4
    """On each side."""

    def wrap(self, env: GymEnv) -> GymEnv:
        def buildings(scene: Scene) -> np.ndarray:
            return np.array([len(of_kind(scene.structures, kinds)) for kinds in _COUNTED]) / _MANY

        def grid(scene: Scene) -> np.ndarray:
            return _counts(scene, [scene.own, scene.enemies], self.cells)

        env = _adding(env, "buildings", numbers(len(_COUNTED)), buildings)
        return _adding(env, "grid", numbers(2, self.cells, self.cells), grid)


class UnitTypes(StateBuilder):
    """A grid for each type of unit: the player's first, then the enemy's."""

    needs: ClassVar = ("sc2",)
    cells: Cells = 8
    own: tuple[str, ...] = ()
    """By PySC2's names, such as SiegeTank. By default those that matter on the map."""
    enemy: tuple[str, ...] = ()

    def wrap(self, env: GymEnv) -> GymEnv:
        usual = _engine(env).map
        own, enemy = _kinds(self.own or usual.own), _kinds(self.enemy or usual.enemy)

        def planes(scene: Scene) -> np.ndarray:
            groups = [of_kind(scene.own, [kind]) for kind in own]
            groups += [of_kind(scene.enemies, [kind]) for kind in enemy]
            return _counts(scene, groups, self.cells)

        return _adding(env, "unit_types", numbers(len(own + enemy), *[self.cells] * 2), planes)


class Nearest(StateBuilder):
    """The army's place and health, and the nearest enemies; without any, neutral things."""

    needs: ClassVar = ("sc2",)
    count: Annotated[int, Field(ge=1, le=64)] = 4

    def wrap(self, env: GymEnv) -> GymEnv:
        def rows(scene: Scene) -> np.ndarray:
            map_area, others = scene.map_area, scene.enemies or scene.neutral
            near = [others[at] for at in distances(others, scene.centre).argsort()[: self.count]]
            centre, shown = map_area.viewed(scene.centre), np.zeros((1 + self.count, 4))
            if scene.army:
                shown[0] = 1, *centre, np.mean([_health(unit) for unit in scene.army])
            offsets = (
                (map_area.viewed(places(near)) - centre) * (map_area.high - map_area.low) / _FAR
            )
            for row, unit, offset in zip(shown[1:], near, offsets, strict=False):
                row[:] = 1, *offset, _health(unit)
            return shown.ravel()

        return _adding(env, "nearest", numbers(4 * (1 + self.count)), rows)


class Screen(StateBuilder):
    """What the camera sees: planes of own, neutral and enemy units, and of their health."""

    needs: ClassVar = ("sc2",)

    def wrap(self, env: GymEnv) -> GymEnv:
        return _layers(env, "screen", "renders", "unit_hit_points_ratio", np.asarray)


class Minimap(StateBuilder):
    """The whole map: planes of own, neutral and enemy units, and of what is in sight."""

    needs: ClassVar = ("sc2",)

    def wrap(self, env: GymEnv) -> GymEnv:
        return _layers(env, "minimap", "minimap_renders", "visibility_map", _VISIBILITY.take)


def _engine(env: GymEnv) -> StarCraft:
    return cast(StarCraft, env.unwrapped)


def _health(unit: Unit) -> float:
    return unit.health / unit.health_max if unit.health_max else 0


def _kinds(names: Sequence[str]) -> list[int]:
    kinds = unit_kinds()
    for name in names:
        if name.lower() not in kinds:
            raise unknown("unit type", name, kinds)
    return [kinds[name.lower()] for name in names]


def _counts(scene: Scene, groups: Sequence[Sequence[Unit]], cells: int) -> np.ndarray:
    planes = np.zeros((len(groups), cells, cells))
    for plane, units in zip(planes, groups, strict=True):
        np.add.at(plane, scene.map_area.cells(units, cells), 1)
    return planes / _MANY


def _layers(env: GymEnv, name: str, view: str, last: str, as_bytes: Callable[[Any], Any]) -> GymEnv:
    def planes(scene: Scene) -> np.ndarray:
        sides = scene.layer(view, "player_relative")
        marks = [255 * (sides == side) for side in (OWN, NEUTRAL, ENEMY)]
        return np.stack([*marks, as_bytes(scene.layer(view, last))])

    engine = _engine(env)
    engine.draws_layers, side = True, engine.options.resolution
    return _adding(env, name, spaces.Box(0, 255, (4, side, side), np.uint8), planes)


def _adding(
    env: GymEnv, name: str, space: spaces.Box, read: Callable[[Scene], np.ndarray]
) -> GymEnv:
    engine = _engine(env)
    return WithArray(env, name, space, lambda _: read(engine.scene))

"""Where a new building goes."""

from collections.abc import Sequence

import numpy as np

from arena.games.adapters.sc2 import terran
from arena.games.adapters.sc2.scene import Scene, Unit, distances, nearest, of_kind, places

# All in cells of the map.
_BASE = 10  # how far a base's resources lie from its command center
_SPRAWL = 24
_MINING_ROOM = 4
_BASE_FROM_RESOURCES = 6
_ASKED_AT_ONCE = 16


def at_bases(scene: Scene, units: Sequence[Unit]) -> list[Unit]:
    """Those near a finished command center."""
    bases = of_kind(scene.finished, [terran.COMMAND_CENTER])
    near = _apart(places(units), places(bases)).min(axis=1, initial=np.inf) <= _BASE
    return [unit for unit, is_near in zip(units, near, strict=True) if is_near]


def site(scene: Scene, building: terran.Building, gap: int) -> np.ndarray | int | None:
    """A point that is `gap` clear of other buildings, or a geyser's tag."""
    if building.kind == terran.REFINERY:
        return _geyser(scene)
    taken, halves, bases = _claimed(scene)
    resources = places(of_kind(scene.neutral, terran.MINERAL_FIELDS | terran.GEYSERS))
    if building.kind == terran.COMMAND_CENTER:
        fields = places(of_kind(scene.neutral, terran.MINERAL_FIELDS))
        free = fields[(_apart(fields, bases) > _BASE).all(axis=1)]
        if not len(free):
            return None
        first = free[np.linalg.norm(free - scene.map_area.home, axis=1).argmin()]
        anchor = free[np.linalg.norm(free - first, axis=1) <= _BASE].mean(axis=0)
        reach, stride, room = _BASE, 1, _BASE_FROM_RESOURCES
    else:
        anchor, reach, stride, room = scene.map_area.home, _SPRAWL, 2, _MINING_ROOM
    half, steps = building.side / 2, np.arange(-reach, reach + 1, stride)
    points = np.floor(anchor) + half % 1 + np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2)
    inside = (points - half >= scene.map_area.low) & (points + half <= scene.map_area.high)
    points = points[inside.all(axis=1)]
    clear = np.abs(points[:, None] - taken).max(axis=2) >= halves + half + gap
    points = points[clear.all(axis=1)]
    points = points[(_apart(points, resources) >= room).all(axis=1)]
    points = points[np.linalg.norm(points - anchor, axis=1).argsort(kind="stable")]
    for start in range(0, len(points), _ASKED_AT_ONCE):
        for point in scene.client.placeable(building.ability, points[start:][:_ASKED_AT_ONCE]):
            return point
    return None


def mineral_field(scene: Scene, point: np.ndarray) -> Unit | None:
    fields = at_bases(scene, of_kind(scene.neutral, terran.MINERAL_FIELDS))
    return nearest(fields, point) if fields else None


def _geyser(scene: Scene) -> int | None:
    refineries = of_kind(scene.structures, [terran.REFINERY])
    ordered = {order.target_unit_tag for worker in scene.workers for order in worker.orders}
    for geyser in at_bases(scene, of_kind(scene.neutral, terran.GEYSERS)):
        if geyser.tag not in ordered and (distances(refineries, places([geyser])) > 1).all():
            return geyser.tag
    return None


def _claimed(scene: Scene) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The buildings that stand or are ordered: centres, half sides, and the centres of bases."""
    sides = {each.kind: each.side for each in terran.BUILDINGS.values()}
    kinds = {each.ability: each.kind for each in terran.BUILDINGS.values()}
    claims = [(unit.pos, unit.unit_type) for unit in scene.structures] + [
        (order.target_world_space_pos, kinds[order.ability_id])
        for worker in scene.workers
        for order in worker.orders
        if order.ability_id in kinds and order.HasField("target_world_space_pos")
    ]
    centres = np.array([(at.x, at.y) for at, _ in claims]).reshape(-1, 2)
    halves = np.array([sides.get(kind, 2) / 2 for _, kind in claims])
    return centres, halves, centres[[kind == terran.COMMAND_CENTER for _, kind in claims]]


def _apart(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[:, None] - others, axis=2)

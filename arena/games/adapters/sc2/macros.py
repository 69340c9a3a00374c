"""The named actions. Each gives its orders, or None if it is illegal: masks come from these."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from arena.games.adapters.sc2 import terran
from arena.games.adapters.sc2.client import Order
from arena.games.adapters.sc2.scene import Scene, Unit, nearest, of_kind, places
from arena.games.adapters.sc2.sites import mineral_field, site

Orders = list[Order] | None
Macro = Callable[[Scene], Orders]

_STRIDE = 4  # cells of the map
_HEADINGS = {
    "left": (-1, 0),
    "right": (1, 0),
    "up": (0, 1),
    "down": (0, -1),
    "up_left": (-1, 1),
    "up_right": (1, 1),
    "down_left": (-1, -1),
    "down_right": (1, -1),
}
_QUARTERS = {
    "top_left": (0.25, 0.25),
    "top_right": (0.75, 0.25),
    "bottom_left": (0.25, 0.75),
    "bottom_right": (0.75, 0.75),
}


def _tags(units: Sequence[Unit]) -> list[int]:
    return [unit.tag for unit in units]


def _army(scene: Scene, ability: int, target: np.ndarray | int | None = None) -> Orders:
    return [Order(ability, _tags(scene.army), target)] if scene.army else None


def _move(scene: Scene, heading: Sequence[float] | np.ndarray) -> Orders:
    step = _STRIDE * np.divide(heading, np.linalg.norm(heading) or 1)
    return _army(scene, terran.MOVE, scene.map_area.within(scene.centre + step))


def _flee(scene: Scene) -> Orders:
    return _move(scene, scene.centre - places(scene.enemies).mean(0)) if scene.enemies else None


def _attack_nearest(scene: Scene) -> Orders:
    """Attack its place, which also works for a building that is out of sight."""
    if not scene.enemies:
        return None
    return _army(scene, terran.ATTACK, places([nearest(scene.enemies, scene.centre)])[0])


def _attack_weakest(scene: Scene) -> Orders:
    if not scene.enemies:
        return None
    return _army(scene, terran.ATTACK, min(scene.enemies, key=lambda unit: unit.health).tag)


def _attack_base(scene: Scene) -> Orders:
    base = scene.map_area.enemy_home
    return None if base is None else _army(scene, terran.ATTACK, base)


def _attack_quarter(scene: Scene, quarter: tuple[float, float]) -> Orders:
    return _army(scene, terran.ATTACK, scene.map_area.point(np.array(quarter)))


def _sweep(scene: Scene) -> Orders:
    """The army spreads over the mineral fields, where the last buildings tend to hide."""
    fields = places(of_kind(scene.neutral, terran.MINERAL_FIELDS))
    if not (len(fields) and scene.army):
        return None
    fields = fields[np.linalg.norm(fields - scene.map_area.home, axis=1).argsort()[::-1]]
    spread = np.linspace(0, len(fields), len(scene.army), endpoint=False).astype(int)
    pairs = zip(scene.army, fields[spread], strict=True)
    return [Order(terran.ATTACK, [unit.tag], field) for unit, field in pairs]


def _harvest_minerals(scene: Scene) -> Orders:
    idle = [worker for worker in scene.workers if not worker.orders]
    fields = [(worker, mineral_field(scene, places([worker])[0])) for worker in idle]
    return [Order(terran.GATHER, [one.tag], field.tag) for one, field in fields if field] or None


def _harvest_gas(scene: Scene) -> Orders:
    refineries = of_kind(scene.finished, [terran.REFINERY])
    wanting = [each for each in refineries if each.assigned_harvesters < each.ideal_harvesters]
    free = _spare(scene)
    if not (wanting and free):
        return None
    return [Order(terran.GATHER, [nearest(free, places(wanting)[0]).tag], wanting[0].tag)]


def _build(scene: Scene, building: terran.Building) -> Orders:
    if not scene.builders or building.ability not in scene.abilities.get(scene.builders[0].tag, ()):
        return None
    # Against the bot, there is room for an add-on and for a tank to pass.
    target = site(scene, building, gap=1 if scene.map_area.enemy_home is None else 2)
    if target is None:
        return None
    point = target if isinstance(target, np.ndarray) else scene.map_area.home
    worker = [nearest(_spare(scene) or scene.builders, point).tag]
    field = mineral_field(scene, point)
    back = [Order(terran.GATHER, worker, field.tag, queued=True)] if field else []
    return [Order(building.ability, worker, target), *back]


def _spare(scene: Scene) -> list[Unit]:
    """The idle workers, or else those bound for minerals. One on its way back may carry gas."""
    fields = set(_tags(of_kind(scene.neutral, terran.MINERAL_FIELDS)))
    idle = [worker for worker in scene.workers if not worker.orders]
    return idle or [one for one in scene.builders if one.orders[0].target_unit_tag in fields]


def _produce(scene: Scene, product: terran.Product) -> Orders:
    """Only an idle building gets the order: a queue would only tie up minerals."""
    if product.supply > max(scene.variables["supply_free"], 0):
        return None
    for building in scene.finished:
        for ability in product.abilities:
            if not building.orders and ability in scene.abilities.get(building.tag, ()):
                return [Order(ability, [building.tag])]
    return None


MOVES = tuple(f"move_{name}" for name in _HEADINGS)
QUARTERS = tuple(f"attack_{name}" for name in _QUARTERS)
BUILDS = tuple(f"build_{name}" for name in terran.BUILDINGS)
MACROS: dict[str, Macro] = {
    "wait": lambda scene: [],
    "stop": partial(_army, ability=terran.STOP),
    "flee": _flee,
    "retreat": lambda scene: _army(scene, terran.MOVE, scene.map_area.home),
    "attack_nearest": _attack_nearest,
    "attack_weakest": _attack_weakest,
    "attack_base": _attack_base,
    "sweep": _sweep,
    "harvest_minerals": _harvest_minerals,
    "harvest_gas": _harvest_gas,
    **{f"move_{name}": partial(_move, heading=to) for name, to in _HEADINGS.items()},
    **{f"attack_{name}": partial(_attack_quarter, quarter=at) for name, at in _QUARTERS.items()},
    **{f"build_{name}": partial(_build, building=one) for name, one in terran.BUILDINGS.items()},
    **{name: partial(_produce, product=one) for name, one in terran.PRODUCTS.items()},
}

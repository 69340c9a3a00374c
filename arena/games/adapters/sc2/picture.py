"""The map from above, drawn from the units, so that the game needs no graphics library."""

import numpy as np

from arena.games.adapters.sc2.scene import Scene, places

_LONG_SIDE = 384  # pixels
_GROUND, _NEUTRAL, _ENEMY, _OWN = (30, 34, 40), (90, 190, 230), (230, 70, 60), (70, 210, 90)


def picture(scene: Scene) -> np.ndarray:
    extent = scene.map_area.high - scene.map_area.low
    scale = _LONG_SIDE / extent.max()
    size = (extent * scale // 2 * 2).astype(int)  # video encoders want even sides
    image = np.full((size[1], size[0], 3), _GROUND, np.uint8)
    rows, columns = np.ogrid[: size[1], : size[0]]
    for units, colour in (scene.neutral, _NEUTRAL), (scene.enemies, _ENEMY), (scene.own, _OWN):
        for unit, (x, y) in zip(units, scene.map_area.viewed(places(units)) * size, strict=True):
            image[(columns - x) ** 2 + (rows - y) ** 2 <= max(unit.radius * scale, 2) ** 2] = colour
    return image

"""From the engine's state to planes of bytes, and from those to a picture."""

from typing import Any

import numpy as np

_TERRAIN = {"blocked": (3, 5), "lumber": (6,), "gold": (7,), "stone": (8,), "lava": (9,)}
_TYPES = {"worker": (1, 2), "town_hall": (3,), "barracks": (4,), "soldier": (5, 7), "farm": (6,)}
PLANES = (*_TERRAIN, "own", "enemy", *_TYPES, "health", "carrying", "selected")

_GRASS = (70, 120, 60)
_COLOURS = {
    "blocked": (60, 60, 70),
    "lumber": (25, 75, 35),
    "gold": (230, 195, 50),
    "stone": (160, 160, 160),
    "lava": (240, 120, 30),
    "own": (60, 110, 230),
    "enemy": (220, 50, 50),
    "selected": (150, 200, 255),
}
_TILE = 16  # pixels


def planes(state: Any, player: Any) -> np.ndarray:
    """[planes, height, width], from the engine's [width, height, 10]."""
    tile, owner, building, unit, kind, health, _, carried, _, _ = np.asarray(state).T
    # An empty cell holds -1 until a unit has been there, and then 0, which is a player's number.
    taken = (building > 0) | (unit > 0)
    own, selected = taken & (owner == player.get_id()), np.zeros_like(taken)
    if (chosen := player.get_targeted_unit()) is not None and chosen.tile is not None:
        selected[chosen.tile.y, chosen.tile.x] = True
    shares = [
        *(np.isin(tile, tiles) for tiles in _TERRAIN.values()),
        *(own, taken & ~own),
        *(taken & np.isin(kind, kinds) for kinds in _TYPES.values()),
        *(taken * health.clip(0, 1), taken & (carried > 0), selected),
    ]
    return np.rint(255 * np.array(shares)).astype(np.uint8)


def picture(shown: np.ndarray) -> np.ndarray:
    image = np.full((*shown.shape[1:], 3), _GRASS, np.uint8)
    for name, colour in _COLOURS.items():
        image[shown[PLANES.index(name)] > 0] = colour
    return image.repeat(_TILE, axis=0).repeat(_TILE, axis=1)

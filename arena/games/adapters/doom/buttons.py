"""A scenario's buttons as named actions."""

import itertools
from collections.abc import Iterator, Sequence

from arena.core.errors import ArenaError
from arena.games.engines.single_player.actions import MAX_ACTIONS

_OPPOSITES = {
    "move_right": "move_left",
    "move_backward": "move_forward",
    "move_down": "move_up",
    "turn_right": "turn_left",
    "look_down": "look_up",
}


def actions(buttons: Sequence[str], pressed: int, delta: float) -> dict[str, list[float]]:
    """By name, each button's value. No action holds two opposites, or picks two weapons."""
    axes: dict[str, list[tuple[str, int, float]]] = {}
    for at, button in enumerate(buttons):
        axis = "select" if button.startswith("select_") else _OPPOSITES.get(button, button)
        ways = {"_plus": delta, "_minus": -delta} if button.endswith("_delta") else {"": 1.0}
        axes.setdefault(axis, []).extend((button + way, at, ways[way]) for way in ways)

    def held() -> Iterator[tuple[tuple[str, int, float], ...]]:
        for count in range(min(pressed, len(axes)) + 1):
            for chosen in itertools.combinations(axes.values(), count):
                yield from itertools.product(*chosen)

    listed = {}
    for keys in held():
        values = [0.0] * len(buttons)
        for _, at, value in keys:
            values[at] = value
        listed["+".join(name for name, _, _ in keys) or "noop"] = values
        if len(listed) > MAX_ACTIONS:
            raise ArenaError(f"pressed={pressed} makes over {MAX_ACTIONS:,} actions. Lower it.")
    return listed

"""The compiled module, which users build themselves, and its one map a process."""

from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

from arena.core.errors import ArenaError

_maps: dict[ModuleType, str] = {}
"""The engine keeps the first map that it reads, and gives it whatever is asked for later."""


class Match(NamedTuple):
    game: Any
    player: Any
    opponent: Any
    defeat: Any
    """The state of a player who has lost."""


def module() -> Any:
    try:
        return import_module("libdeeprts")
    except ImportError as error:
        raise ArenaError(
            f"DeepRTS is not built ({error}). Build https://github.com/cair/deep-rts for this "
            "Python, and add the folder that holds libdeeprts to PYTHONPATH."
        ) from error


def open_match(name: str) -> Match:
    engine = module()
    if _maps.get(engine, name) != name:
        raise ArenaError(
            f"DeepRTS keeps the first map that a process loads, here {_maps[engine]}. Play {name} "
            "in another process."
        )
    config = engine.Config.defaults()
    config.set_gui("")
    try:
        game = engine.Game(f"{name}.json", config)
    except RuntimeError as error:
        raise ArenaError(
            f"DeepRTS cannot load that map ({' '.join(str(error).split())}). `arena games deeprts` "
            f"lists its own. Yours goes in DeepRTS/python/assets/maps/{name}.json, under the "
            "working folder."
        ) from error
    _maps[engine] = name
    player, opponent = game.add_player(), game.add_player()
    if player.get_id() == opponent.get_id():  # what the engine gives when spawn tiles run out
        raise ArenaError("The map has room for one player. Start again with a map for two.")
    game.set_max_fps(0)  # or else it waits for the wall clock
    game.start()
    return Match(game, player, opponent, engine.Constants.PlayerState.Defeat)

"""The compiled module, which users build themselves, and its one map a process."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from arena.core.errors import ArenaError
from arena.core.storage.files import cannot_read

_NOT_READ = ("File Error", "Failed to parse")
"""How the engine's messages begin when it has kept no map."""


class _Map(NamedTuple):
    name: str
    content: bytes | None
    """That of its file, if the map is a user's own."""


_maps: dict[ModuleType, _Map] = {}
"""The engine keeps the first map that it reads, and gives it whatever is asked for later."""


def module() -> Any:
    try:
        return import_module("libdeeprts")
    except ImportError as error:
        raise ArenaError(
            f"DeepRTS is not built ({error}). Build https://github.com/cair/deep-rts for this "
            "Python, and add the folder that holds libdeeprts to PYTHONPATH."
        ) from error


def own_map(name: str) -> Path:
    """Where the engine looks for a map that is not built into it."""
    here = Path.cwd()
    return (here if "python" in str(here) else here / "python") / "assets/maps" / f"{name}.json"


def open_match(name: str, file: Path | None) -> tuple[Any, Any, Any]:
    """The game, the player and the opponent. `file` is that of a user's own map."""
    content = None
    if file:
        try:
            content = file.read_bytes()
        except OSError as error:
            raise cannot_read(file, error) from error
    game = _loaded(module(), _Map(name, content))
    player, opponent = game.add_player(), game.add_player()
    if player.get_id() == opponent.get_id():  # what the engine gives when spawn tiles run out
        raise ArenaError("The map has room for one player. Start again with a map for two.")
    game.set_max_fps(0)  # or else it waits for the wall clock
    game.start()
    return game, player, opponent


def _loaded(engine: Any, wanted: _Map) -> Any:
    kept = _maps.get(engine, wanted)
    if kept.name != wanted.name or wanted.content not in (None, kept.content):
        earlier = " as it was before its file changed" if kept.name == wanted.name else ""
        raise ArenaError(
            f"DeepRTS keeps the first map that a process loads, here {kept.name}{earlier}. Play "
            f"{wanted.name} in another process."
        )
    config = engine.Config.defaults()
    config.set_gui("")
    try:
        game = engine.Game(f"{wanted.name}.json", config)
    except (RuntimeError, IndexError) as error:
        said = " ".join(str(error).split())
        if said.startswith(_NOT_READ):
            remedy = f"`arena games deeprts` lists its own. Yours goes in {own_map(wanted.name)}."
        else:
            _maps[engine] = kept
            remedy = (
                "A map must hold each tile that its other tiles turn into when they are used up: "
                "269 for most, 51 for walls and 334 for water, which its file counts from 1 as "
                "270, 52 and 335. Mend it or choose another, in a new process."
            )
        raise ArenaError(f"DeepRTS cannot load that map ({said}). {remedy}") from error
    _maps[engine] = kept
    return game

"""A .cfg file and a name's options, as a `DoomGame` that is ready to start."""

import re
import tempfile
from pathlib import Path
from typing import Any

import vizdoom

from arena.core.errors import ArenaError, unknown
from arena.core.storage.files import user_path
from arena.games.adapters.doom.options import MAP, DoomOptions
from arena.games.adapters.doom.wads import check_map
from arena.games.engines.python.stderr import stderr_to_file

SHIPPED = Path(vizdoom.scenarios_path)
_USUAL_TIMEOUT = 21_000  # ten minutes, where a file has none: a greedy agent may never end a game
_MAX_BYTES = 2**20
_RULE_SWITCHES = r"(\s*\+(sv_\w+|compat_\w+|dmflags2?|freelook)\s+\d[\d.]*(?!\S))*\s*"


def settled(cfg: Path, options: DoomOptions) -> DoomOptions:
    """The options with the file's values filled in, and with whole paths."""
    game = _read(cfg)
    named_map = options.map or game.get_doom_map()
    if not re.fullmatch(MAP, named_map):
        raise ArenaError(
            f"The doom_map in {cfg} cannot be {named_map!r:.60}. Write one like map01."
        )
    found: dict[str, Any] = {
        "timeout": options.timeout or game.get_episode_timeout() or _USUAL_TIMEOUT,
        "skill": options.skill or game.get_doom_skill(),
        "map": named_map.lower(),
        "wad": _wad(cfg, "wad", options.wad, game.get_doom_scenario_path()),
        "iwad": _wad(cfg, "iwad", options.iwad, game.get_doom_game_path() or "freedoom2.wad"),
        "buffers": tuple(sorted(set(options.buffers))),
    }
    check_map(named_map, [Path(found[key]) for key in ("wad", "iwad") if found[key]])
    return options.model_copy(update=found)


def configured(cfg: Path, options: DoomOptions) -> Any:
    """From `settled` options. The timeout is left to the caller, who then sees the last frame."""
    game = _read(cfg)
    sizes = {name[4:].lower(): size for name, size in vizdoom.ScreenResolution.__members__.items()}
    if options.resolution not in sizes:
        raise unknown("resolution", options.resolution, sizes)
    game.set_config(
        {
            "screen_resolution": sizes[options.resolution],
            "screen_format": vizdoom.RGB24 if options.colour else vizdoom.GRAY8,
            "mode": vizdoom.Mode.PLAYER,
            "episode_timeout": 0,
            "doom_skill": options.skill,
            "doom_map": options.map,
        }
        | dict.fromkeys(("window_visible", "sound_enabled", "console_enabled"), False)
        | dict.fromkeys(("objects_info_enabled", "sectors_info_enabled"), False)
        | {
            f"{name}_buffer_enabled": name in options.buffers
            for name in ("depth", "labels", "automap", "audio", "notifications")
        }
    )
    game.add_game_args("+movebob 0")  # the weapon's sway would carry over into the next game
    game.set_doom_scenario_path(options.wad or "")
    game.set_doom_game_path(options.iwad)
    return game


def _read(cfg: Path) -> Any:
    if not cfg.is_file():
        raise ArenaError(f"There is no file {cfg}. Give the path of a ViZDoom .cfg file.")
    if cfg.stat().st_size > _MAX_BYTES:
        raise ArenaError(f"{cfg} is too large for a ViZDoom .cfg file.")
    game = vizdoom.DoomGame()
    text = cfg.read_text(encoding="utf-8-sig", errors="replace")
    text = re.sub(r"[ \t]#.*", "", text)  # ViZDoom takes a comment after a path for part of it
    with tempfile.TemporaryFile() as said:
        with stderr_to_file(said):  # ViZDoom names a bad line only there
            understood = game.set_config(text)
        if not understood:
            said.seek(0)
            warning = said.readline(300).decode(errors="replace")
            fault = warning.split('"config string".')[-1].replace("Line ignored.", "")
            raise ArenaError(f"Mend {cfg}, which ViZDoom cannot read. {fault.strip()}")
    if not game.get_available_buttons():
        raise ArenaError(f"{cfg} has no buttons. Add a line like: available_buttons = {{ ATTACK }}")
    if not re.fullmatch(_RULE_SWITCHES, game.get_game_args()):
        raise ArenaError(
            f"The game_args in {cfg} may only set rules to numbers, as in +sv_cheats 1, since "
            "other arguments can read and write files. Remove the others."
        )
    return game


def _wad(cfg: Path, option: str, given: str | None, written: str) -> str | None:
    """A path in the name counts from the working folder, and one in the file from the file's."""
    if not (given or written):
        return None
    name = user_path(given or written.replace("\\", "/"))
    places = [
        folder / name for folder in (Path() if given else cfg.parent, SHIPPED, SHIPPED.parent)
    ]
    for place in places:
        if place.is_file():
            return str(place.resolve())
    raise ArenaError(
        f"There is no file {places[0].absolute()}. Give its path with the option "
        f"{option}='path/to/{name.name}'."
    )

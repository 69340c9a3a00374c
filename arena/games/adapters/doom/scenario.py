"""A .cfg file and a name's options, as a `DoomGame` that is ready to start."""

import re
import struct
import zipfile
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any

import vizdoom

from arena.core.errors import ArenaError, unknown
from arena.core.storage.files import read_text, user_path
from arena.games.adapters.doom.options import MAP, DoomOptions
from arena.games.engines.python.stderr import captured_stderr

SHIPPED = Path(vizdoom.scenarios_path)
_USUAL_TIMEOUT = 21_000  # ten minutes, where a file has none: a greedy agent may never end a game
_HEADER, _LUMP = struct.Struct("<4sII"), struct.Struct("<8x8s")  # of a WAD file
_RULE_SWITCHES = r"(\s*\+(sv_\w+|compat_\w+|dmflags2?|freelook)\s+\d[\d.]*(?!\S))*\s*"


def resolved(cfg: Path, options: DoomOptions) -> DoomOptions:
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
    wads = [Path(found[key]) for key in ("wad", "iwad") if found[key]]
    maps = {name for wad in wads for name in _maps(wad)}
    if found["map"] not in maps:  # an engine that lacks its map waits for ever
        raise unknown("map", named_map, maps, f"Give one of {wads[0].name} with the option map=.")
    return options.model_copy(update=found)


def configured(cfg: Path, options: DoomOptions) -> Any:
    """From `resolved` options. The timeout is left to the caller, who then sees the last frame."""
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
    game = vizdoom.DoomGame()
    text = "\n".join(read_text(cfg).splitlines())
    text = re.sub(r"[ \t]#.*", "", text)  # ViZDoom takes a comment after a path for part of it
    with captured_stderr() as said:  # ViZDoom names a bad line only there
        understood = game.set_config(text)
    if not understood:
        warning = said[:300].partition(b"\n")[0].decode(errors="replace")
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


def _maps(wad: Path) -> list[str]:
    with wad.open("rb") as file:
        kind, lumps, start = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size))
        if kind in (b"IWAD", b"PWAD") and start + lumps * _LUMP.size <= wad.stat().st_size:
            file.seek(start)
            listed = _LUMP.iter_unpack(file.read(lumps * _LUMP.size))
            names = [name.partition(b"\0")[0].decode("latin-1").lower() for (name,) in listed]
            return [name for name, after in pairwise(names) if after in ("things", "textmap")]
    try:
        with zipfile.ZipFile(wad) as archive:  # a .pk3
            members = [PurePosixPath(name.lower()) for name in archive.namelist()]
    except zipfile.BadZipFile:
        raise ArenaError(f"{wad} is no WAD file, or is cut short. Get a whole copy.") from None
    return [member.stem for member in members if member.parent.name == "maps"]

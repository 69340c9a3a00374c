"""Looking into WAD files, because an engine that lacks its map waits for ever."""

import struct
import zipfile
from itertools import pairwise
from pathlib import Path, PurePosixPath

from arena.core.errors import ArenaError, unknown

_HEADER, _LUMP = struct.Struct("<4sII"), struct.Struct("<8x8s")


def check_map(name: str, wads: list[Path]) -> None:
    maps = {each for wad in wads for each in _maps(wad)}
    if name.lower() not in maps:
        raise unknown("map", name, maps, f"Give one of {wads[0].name} with the option map=.")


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

"""Arrays that take long to compute, kept in the user's cache folder.

A file is in NumPy's format, followed by the CRC-32 of all that.
"""

import io
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from platformdirs import user_cache_path

from arena.core.errors import Unavailable, notify
from arena.core.storage.files import locked, replacing

_CRC_BYTES = 4


def cached_array(name: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """Read-only. The `name` must change whenever the result does.

    Where the folder cannot be written, each process computes it.
    """
    path = user_cache_path("arena", appauthor=False) / f"{name}.array"
    with suppress(OSError):
        if _is_sound(path):
            return np.asarray(np.load(path, mmap_mode="r"))
        notify(f"{path} is damaged, so it is computed again.")
    array = np.ascontiguousarray(compute())
    array.flags.writeable = False
    # Taking the lock also clears away the draft of a process that was killed.
    with suppress(Unavailable), locked(path.parent, "Another process is saving it."):
        try:
            _save(path, array)
        except Unavailable as error:
            notify(f"{error} Until then, each command computes it again.")
    return array


def _is_sound(path: Path) -> bool:
    if path.stat().st_size <= _CRC_BYTES:
        return False
    stored = np.memmap(path, mode="r").data
    return zlib.crc32(stored[:-_CRC_BYTES]) == int.from_bytes(stored[-_CRC_BYTES:], "little")


def _save(path: Path, array: np.ndarray) -> None:
    npy.write_array_header_1_0(header := io.BytesIO(), npy.header_data_from_array_1_0(array))
    crc = zlib.crc32(array.data, zlib.crc32(header.getvalue()))
    with replacing(path) as draft, draft.open("wb") as file:  # np.save hides why a write failed
        file.writelines([header.getvalue(), array.data, crc.to_bytes(_CRC_BYTES, "little")])

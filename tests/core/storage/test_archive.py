import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.core.storage.archive import Format

SEALED = Format("arena sample", 1, sealed=True)
FILE = Path("sample")


def test_a_sealed_file_takes_any_array_and_any_key():
    arrays = [
        np.arange(6).reshape(2, 3).T,
        np.arange(3, dtype=">f4"),
        np.zeros((0, 3), bool),
        np.array(1.5, np.float16),
    ]
    SEALED.write(FILE, {"arrays": arrays, "keys": {10: "\u00e9", 2: float("inf")}})
    read = SEALED.read(FILE)
    assert all(map(np.array_equal, read["arrays"], arrays))
    assert read["keys"] == {"10": "\u00e9", "2": float("inf")}


def test_a_flipped_bit_anywhere_in_a_sealed_file_is_refused():
    SEALED.write(FILE, {"log": {"at": np.arange(3), "paid": np.ones(2, "f4")}, "games": 12})
    sound = FILE.read_bytes()
    for at in range(len(sound)):
        FILE.write_bytes(sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :])
        with pytest.raises(arena.ArenaError):
            SEALED.read(FILE)


def test_sealing_copies_no_array():
    memory = np.ones(2**20)
    tracemalloc.start()
    try:
        SEALED.write(FILE, {"memory": memory})
        assert tracemalloc.get_traced_memory()[1] < memory.nbytes / 10
    finally:
        tracemalloc.stop()

import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open

import arena
from arena.agents.pretrained import FILES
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


def test_equal_contents_give_equal_files():
    files = set()
    for _ in range(20):
        SEALED.write(FILE, {'\u00e9\n\x01\x7f"': np.ones(2)})
        files.add(FILE.read_bytes())
    assert len(files) == 1 and SEALED.read(FILE)


def test_a_flipped_bit_anywhere_in_a_sealed_file_is_refused():
    SEALED.write(FILE, {"log": {"at": np.arange(3), "paid": np.ones(2, "f4")}, "games": 12})
    sound = FILE.read_bytes()
    for at in range(len(sound)):
        FILE.write_bytes(sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :])
        with pytest.raises(arena.ArenaError):
            SEALED.read(FILE)


def test_a_flipped_bit_in_any_file_is_refused_or_changes_nothing():
    plain, weights = Format("arena sample", 1), np.ones(2, "f4")
    plain.write(FILE, {"weights": weights, "games": 12})
    sound = FILE.read_bytes()
    for at in range(len(sound)):
        FILE.write_bytes(sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :])
        with suppress(arena.ArenaError):
            np.testing.assert_equal(plain.read(FILE), {"weights": weights, "games": 12})


def test_a_flipped_bit_in_sealed_json_is_refused():
    SEALED.write_json(FILE, contents := {"loss": [0.1, None], "best": "fold"})
    assert SEALED.read_json(FILE) == contents
    sound = FILE.read_bytes()
    for at in range(len(sound)):
        FILE.write_bytes(sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :])
        with pytest.raises(arena.ArenaError):
            SEALED.read_json(FILE)


def test_the_metadata_of_a_cut_file_is_refused():
    SEALED.write(FILE, {"weights": np.ones(9)})
    FILE.write_bytes(FILE.read_bytes()[:-1])
    with pytest.raises(arena.ArenaError, match="cut short"):
        SEALED.read_metadata(FILE)


def test_each_pretrained_agent_has_a_checksum():
    for path in FILES.values():
        with safe_open(path, "numpy") as file:
            assert "checksum" in file.metadata(), path


def test_sealing_copies_no_array():
    memory = np.ones(2**20)
    tracemalloc.start()
    try:
        SEALED.write(FILE, {"memory": memory})
        assert tracemalloc.get_traced_memory()[1] < memory.nbytes / 10
    finally:
        tracemalloc.stop()

"""The caches of arrays and of machine code, after damage, a kill or a full disk."""

import errno
import os
import runpy
from pathlib import Path

import numpy as np
import pytest

from arena.core.errors import Notice
from arena.core.storage.cache import cached_array

TABLE = np.arange(1, 7, dtype=np.uint8).reshape(2, 3)
FILE = Path("cache/table.array")


@pytest.fixture(autouse=True)
def _own_caches(monkeypatch):
    monkeypatch.setattr("arena.core.storage.cache.user_cache_path", lambda *_, **__: FILE.parent)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(Path("compiled").resolve()))


def no_space(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    "damage",
    [
        lambda sound: b"",
        lambda sound: sound[:-5],
        lambda sound: bytes(len(sound)),
        lambda sound: sound.replace(b"(2, 3)", b"(2, 2)"),
        lambda sound: sound.replace(bytes([3, 4]), bytes([3, 5]), 1),
    ],
)
def test_a_damaged_array_is_computed_again(damage):
    cached_array("table", TABLE.copy)
    FILE.write_bytes(damage(FILE.read_bytes()))
    with pytest.warns(Notice, match="is damaged"):
        assert np.array_equal(cached_array("table", TABLE.copy), TABLE)
    assert np.array_equal(cached_array("table", pytest.fail), TABLE)


def test_the_draft_of_a_killed_process_is_removed():
    (draft := Path("cache/.table.array.7.partial")).mkdir(parents=True)
    cached_array("table", TABLE.copy)
    assert not draft.exists()


def test_a_full_disk_is_named_and_the_array_still_comes(monkeypatch):
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.warns(Notice, match="No space left"):
        assert np.array_equal(cached_array("table", TABLE.copy), TABLE)
    assert not FILE.exists()


def run_kernel():
    """Its result, and whether it came from the cache."""
    prize = runpy.run_path(str(Path("rules.py").resolve()), run_name=__name__)["prize"]
    return prize(), bool(prize.stats.cache_hits)


def write_kernel(prize):
    Path("rules.py").write_text(
        f"from arena.core.code.kernels import kernel\n@kernel\ndef prize(): return {prize}"
    )


def test_a_full_disk_leaves_no_old_machine_code_in_the_place_of_new(monkeypatch):
    write_kernel(1)
    assert run_kernel() == (1, False)
    write_kernel(200)
    with monkeypatch.context() as patch:
        patch.setattr("numba.core.caching.IndexDataCacheFile._save_data", no_space)
        assert run_kernel() == (200, False)
    assert [run_kernel(), run_kernel()] == [(200, False), (200, True)]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_machine_code_that_is_cut_short_is_compiled_again(pattern):
    write_kernel(1)
    run_kernel()
    (file,) = Path("compiled").rglob(pattern)
    os.truncate(file, 50)
    assert [run_kernel(), run_kernel()] == [(1, False), (1, True)]

"""Every text file is decoded by one call."""

from pathlib import Path

import pytest

from arena.core.storage.archive import Format
from arena.core.storage.files import read_text

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_stored_file_that_an_editor_saved_again_opens(encoding):
    path = Path("a.json")
    path.write_text('{"format": "arena sample", "version": 1, "name": "Zoë €"}', encoding)
    assert Format("arena sample", 1).read_json(path) == {"name": "Zoë €"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_empty_file_is_empty_text_and_logs_nothing(encoding, caplog):
    Path("a.txt").write_bytes("".encode(encoding))
    assert read_text(Path("a.txt")) == "" and not caplog.records

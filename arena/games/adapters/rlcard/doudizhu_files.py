"""RLCard's tables of Dou Dizhu's moves, which come zipped."""

import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import rlcard

from arena.core.errors import ArenaError

FOLDER = Path(rlcard.__path__[0], "games", "doudizhu")


def unpack(folder: Path = FOLDER) -> None:
    """In one rename. RLCard would do it file by file, which fails when two processes start."""
    if (folder / "jsondata").exists():
        return
    try:
        with TemporaryDirectory(dir=folder) as spare:
            shutil.unpack_archive(folder / "jsondata.zip", spare)
            with suppress(OSError):  # another process was first
                Path(spare, "jsondata").rename(folder / "jsondata")
    except OSError as error:
        raise ArenaError(
            f"RLCard's Dou Dizhu must once unpack its moves into {folder}: {error.strerror}. Run "
            'python -c "import rlcard.games.doudizhu" as a user who may write there, or play '
            "arena's own doudizhu."
        ) from error

"""Ending a process when its owner dies, however that happens, by calls that every system has.

This file is also the watchdog's script, so it imports nothing of arena's.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

_KILL = 9  # SIGKILL. Windows lacks the name, but its `os.kill` ends a process on this number too.
_WATCH_EVERY = 0.2  # seconds
_DYING = 5.0  # seconds that a killed process gets to let go of its files


class Watchdog:
    """A small process. Once `owner` is gone, it kills `child` and removes the `leftovers`."""

    def __init__(self, owner: int, child: int, leftovers: Sequence[Path] = ()) -> None:
        import psutil

        libraries = Path(psutil.__file__).parents[1]
        words = sys.executable, "-I", "-S", __file__, libraries, owner, child, *leftovers
        self._process = subprocess.Popen(
            list(map(str, words)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def close(self) -> None:
        """Once the owner has cleared up by itself."""
        if self._process.poll() is None:
            with suppress(OSError):
                os.kill(self._process.pid, _KILL)
        self._process.wait()


def kill_tree(pid: int) -> None:
    """A process and all that it has started, but for this one and watchdogs, which clear up."""
    import psutil

    family = []
    with suppress(psutil.Error):
        family.append(psutil.Process(pid))
        family += family[0].children(recursive=True)
    for process in family:
        with suppress(psutil.Error, OSError):
            if process.pid != os.getpid() and __file__ not in process.cmdline():
                os.kill(process.pid, _KILL)


def _watch(owner_pid: int, child_pid: int, leftovers: list[Path]) -> None:
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.SIG_IGN)
    owner, child = _found(owner_pid), _found(child_pid)
    while _alive(owner) and (_alive(child) or any(path.exists() for path in leftovers)):
        time.sleep(_WATCH_EVERY)
    if _alive(child):
        kill_tree(child_pid)
    deadline = time.monotonic() + _DYING
    while _alive(child) and time.monotonic() < deadline:
        time.sleep(_WATCH_EVERY)
    for path in leftovers:
        shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            path.unlink()


def _found(pid: int) -> Any:
    """A `psutil.Process`, which is not fooled when a later process gets the same id."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid)
    return None


def _alive(process: Any) -> bool:
    import psutil

    with suppress(psutil.NoSuchProcess):
        return bool(process and process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    _watch(int(sys.argv[2]), int(sys.argv[3]), list(map(Path, sys.argv[4:])))

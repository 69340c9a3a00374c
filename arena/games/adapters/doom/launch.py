"""Starting an engine so that it leaves nothing behind."""

import os
import shlex
import shutil
import signal
import sys
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import vizdoom

from arena.core.errors import GameFailed
from arena.core.system.watchdog import Watchdog

_KEEPER = Path(__file__).with_name("keeper.py")
_OVERRIDE = Path("_vizdoom.cfg")  # in the working folder, ViZDoom reads it over all settings


def launch(game: Any, holder: object) -> Callable[[], object]:
    """Start a `DoomGame`. Returns what closes it, which also runs once `holder` is gone."""
    if _OVERRIDE.exists():
        raise GameFailed(
            f"ViZDoom would read {_OVERRIDE.absolute()} over the scenario's settings, and play "
            "another game than the one named. Rename that file, or work in another folder."
        )
    folder = Path(tempfile.mkdtemp(prefix="arena-doom-"))
    watchdogs: list[Watchdog] = []
    close = weakref.finalize(holder, _close, game, folder, watchdogs, os.getpid())
    try:
        game.set_doom_config_path(str(folder / "engine.ini"))
        if hasattr(os, "setsid") and hasattr(signal, "pthread_sigmask"):
            _start_kept(game, folder)
        else:
            watchdogs += _start_watched(game, folder)
    except Exception as error:
        close()
        raise GameFailed(
            f"ViZDoom did not start: {' '.join(str(error).split())} See that the WAD files are "
            f"sound, and that programs may run from {folder.parent} (TMPDIR names another folder)."
        ) from error
    return close


def _start_kept(game: Any, folder: Path) -> None:
    """ViZDoom takes a program but no arguments for it, so a script supplies the keeper's."""
    words = sys.executable, "-I", "-S", _KEEPER, os.getpid(), folder, vizdoom.exe_path
    script = folder / "vizdoom"
    script.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n'))
    script.chmod(0o700)
    game.set_vizdoom_path(str(script))
    if sys.platform != "win32":
        # The keeper inherits the mask, which shields it until it has left the terminal.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
        try:
            game.init()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_watched(game: Any, folder: Path) -> list[Watchdog]:
    """ViZDoom does not say which process it started, but the engine's command has its id."""
    game.set_vizdoom_path(vizdoom.exe_path)
    game.init()
    instance = game.get_instance_id()
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if instance in child.cmdline():
                return [Watchdog(os.getpid(), child.pid, [folder, *_memory(child, instance)])]
    return []


def _memory(engine: Any, instance: str) -> list[Path]:
    """The files behind the memory that it shares with ViZDoom, where the system names them."""
    with suppress(psutil.Error, AttributeError):
        mapped = (Path(each.path) for each in engine.memory_maps())
        return [path for path in mapped if path.match(f"ViZDoom*{instance}")]
    return []


def _close(game: Any, folder: Path, watchdogs: list[Watchdog], owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        game.close()
        shutil.rmtree(folder, ignore_errors=True)
        for watchdog in watchdogs:
            watchdog.close()

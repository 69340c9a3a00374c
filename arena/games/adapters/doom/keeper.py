"""A script that stands between ViZDoom and its engine, and clears up however their owner ends.

Arguments: the owner's process id, a folder to work in and remove, and the engine's command.
It starts once for each engine, so it imports little, and nothing of arena's.
It needs sessions and signal masks. Without them, `launch` starts a watchdog instead.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

assert sys.platform != "win32"

_WATCH_EVERY = 0.2  # seconds


def keep(owner: int, folder: str, command: list[str]) -> None:
    # The owner may want to play on and save after a signal to its terminal, group or job.
    os.setsid()
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
    try:
        engine = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
        )
        threading.Thread(target=_end_with, args=(owner, engine), daemon=True).start()
        engine.wait()
    finally:
        instance = command[command.index("+viz_instance_id") + 1]
        for memory in Path("/dev/shm").glob(f"ViZDoom*{instance}"):
            memory.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)


def _end_with(owner: int, engine: "subprocess.Popen[bytes]") -> None:
    while os.getppid() == owner:
        time.sleep(_WATCH_EVERY)
    engine.kill()


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2], sys.argv[3:])

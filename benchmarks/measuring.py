"""What the benchmarks share: a fresh process for each measurement, and one way to report."""

import multiprocessing
import os
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from subprocess import DEVNULL
from typing import Any, TypeVar

import psutil

T = TypeVar("T")
# Ray starts in a network that has nothing but loopback.
LOOPBACK_ONLY = ["unshare", "--map-root-user", "--net"]
LOOPBACK_ONLY += ["sh", "-c", 'ip link set lo up && exec "$@"', "-"]


def apart(measure: Callable[..., T], *arguments: Any, start: str = "spawn") -> T:
    """In a process of its own, so that no library's threads or memory touch another's figure."""
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        return pool.submit(measure, *arguments).result()


def peak_memory() -> float:
    """This process's, in MB. Not from getrusage, whose peak starts at that of the parent."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def watched_training(game: str, *flags: str) -> list[int]:
    """Run `arena train`, and give the memory of all its processes in bytes, 20 times a second."""
    command, memory = [sys.executable, "-m", "arena", "train", game, *flags], [0]
    process = psutil.Popen(command, stdout=DEVNULL, stderr=DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = process, *process.children(recursive=True)
            memory.append(sum(each.memory_info().rss for each in family))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"Failed: {' '.join(command)}")
    return memory


def standing(game: str, entrants: Sequence[Any], games: int, **options: Any) -> Any:
    """The first entrant's row of a tournament. It is a name or a path."""
    import arena  # late, since some benchmarks time the import

    rows = arena.evaluate(game, entrants, games, **options).standings
    return next(row for row in rows if row.name == str(entrants[0]))


def lead(game: str, entrant: Any, rival: Any, games: int, **options: Any) -> tuple[float, ...]:
    """A tournament's head-to-head figure for the entrant, and the ends of its interval."""
    import arena

    (pair,) = arena.evaluate(game, [entrant, rival], games, **options).pairs
    if pair.name == getattr(entrant, "name", entrant):
        return pair.mean, pair.low, pair.high
    return -pair.mean, -pair.high, -pair.low


def describe_machine(*packages: str) -> None:
    listed = ", ".join(f"{name} {version(name)}" for name in ("arena-rl", *packages))
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(listed, end="\n\n", flush=True)


def spread(values: Sequence[float], form: str = ",.0f") -> str:
    """The median, then the lowest and the highest."""
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def verdict(claim: str, holds: bool) -> None:
    print(f"{'met' if holds else 'MISSED'}: {claim}", flush=True)

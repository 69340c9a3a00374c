"""What the benchmarks share: a fresh process for each measurement, and one way to report."""

import multiprocessing
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from subprocess import DEVNULL
from typing import Any, TypeVar

import psutil

T = TypeVar("T")
SEEDS = range(3)
SHARED = Path(__file__).parents[2] / "shared"
"""Outside files, which are no part of the repository."""
_PACKAGES = ("torch", "numba", "open_spiel", "rlcard", "pettingzoo", "pgx", "mctx", "jax")
_PACKAGES += ("envpool", "stable-baselines3", "ray")
# Ray starts in a network that has nothing but loopback.
LOOPBACK_ONLY = ["unshare", "--map-root-user", "--net"]
LOOPBACK_ONLY += ["sh", "-c", 'ip link set lo up && exec "$@"', "-"]


class Skipped(Exception):
    """A case cannot be measured on this machine. The message says why."""


def cases(names: Iterable[str]) -> Callable[[T], T]:
    """Of a table's function. Each is measured by one call, after which a run can be resumed."""

    def with_cases(function: T) -> T:
        function.cases = list(names)
        return function

    return with_cases


def apart(measure: Callable[..., T], *arguments: Any, start: str = "spawn") -> T:
    """In a process of its own, so that no library's threads or memory touch another's figure."""
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        return pool.submit(measure, *arguments).result()


def cpu_rate(work: Callable[[], int], seconds: float = 1.5, warm_ups: int = 1) -> float:
    """Per CPU second, of what `work` counts. Its first calls may compile."""
    for _ in range(warm_ups):
        work()
    done, start, end = 0, time.process_time(), time.monotonic() + seconds
    while time.monotonic() < end:
        done += work()
    return done / (time.process_time() - start)


def peak_memory() -> float:
    """This process's, in MB. Not from getrusage, whose peak starts at that of the parent."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def memory_of(process: psutil.Popen, seconds: float, shared_once: bool = False) -> list[int]:
    """In bytes and with its children, every so many `seconds` until it ends.

    To count shared pages only once is slow.
    """
    memory = [0]
    while process.poll() is None:
        with suppress(psutil.Error):  # a process may end meanwhile
            family = process, *process.children(recursive=True)
            if shared_once:
                memory.append(sum(each.memory_full_info().pss for each in family))
            else:
                memory.append(sum(each.memory_info().rss for each in family))
        time.sleep(seconds)
    if process.returncode or not any(memory):
        sys.exit(f"Failed, or its memory cannot be read: {' '.join(process.args)}")
    return memory


def watched_training(game: str, *flags: str) -> list[int]:
    """Run `arena train`, and give its memory 20 times a second."""
    command = [sys.executable, "-m", "arena", "train", game, *flags]
    return memory_of(psutil.Popen(command, stdout=DEVNULL, stderr=DEVNULL), 0.05)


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


def machine(packages: Sequence[str] = _PACKAGES) -> str:
    facts = dict(re.findall(r"(?m)^(.*?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    processor = facts.get("model name", platform.machine())
    family = f", family {facts['cpu family']}" if "cpu family" in facts else ""
    listed = ", ".join(f"{name} {version(name)}" for name in packages)
    cores = len(psutil.Process().cpu_affinity())
    return f"{cores} cores ({processor}{family}), with Python {platform.python_version()}, {listed}"


def describe_machine(*packages: str) -> None:
    print(machine(packages), end="\n\n", flush=True)


def spread(values: Sequence[float], form: str = ",.0f") -> str:
    """The median, then the lowest and the highest."""
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def short(number: float) -> str:
    """To three digits: 18.7M, 363k, 1,650 or 0.28."""
    for size, mark in (1e6, "M"), (1e4, "k"):
        if number >= size:
            return short(number / (1e6 if mark == "M" else 1e3)) + mark
    return f"{float(f'{number:.3g}'):,g}"


def rates(values: Sequence[float]) -> str:
    """As `spread`, for large numbers."""
    return f"{short(statistics.median(values))} ({short(min(values))} to {short(max(values))})"


def target(words: str, holds: bool) -> str:
    return words if holds else f"{words}: missed"


def beside(ours: Sequence[float], peer: str, theirs: Sequence[float], least: float = 0) -> dict:
    """The cells that compare two speeds. Their ratio should be at `least` so much."""
    ratio = statistics.median(ours) / statistics.median(theirs)
    return {
        "arena": rates(ours),
        "Peer": f"{peer}: {rates(theirs)}",
        "Ratio": f"{short(ratio)}x",
        "Target": target(f"{least:g}x", ratio >= least) if least else "",
    }


def verdict(claim: str, holds: bool) -> None:
    print(f"{'met' if holds else 'MISSED'}: {claim}", flush=True)

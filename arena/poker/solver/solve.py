"""`arena.solve`: from a spot or a saved solution to an accurate one."""

import math
import os
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from time import monotonic
from typing import Any

from arena.core.durations import parse_duration
from arena.core.errors import ArenaError, notify, whole_number
from arena.core.storage.documents import read_document
from arena.core.storage.files import PathLike, check_folder, locked, user_path
from arena.core.system.console import say
from arena.core.system.signals import stop_requests
from arena.core.system.threads import cores
from arena.poker.solver.solution import FILE_NAME, Solution
from arena.poker.solver.spot import Spot

_SAVE_SECONDS, _REPORT_SECONDS = 300, 2
_MAX_THREADS = 1024


def solve(
    spot: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    accuracy: str | None = None,
    time: str | float | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Solution:
    """Solve a heads-up flop, turn or river spot.

    Args:
        spot: A YAML or JSON file, a dict with the same keys, or the folder of a saved solution.
        out: A folder to save to. If it has a solution of this spot, the work goes on from there.
        accuracy: In place of the spot's own: the exploitability at which to stop, such as "0.1%".
        time: Stop after so long at the latest, such as "10m".
        threads: By default, one for each core. The result does not depend on it.
        progress: Whether to report on standard error.

    Example:
        >>> spot = {"board": "Ks9h4c2d3s", "pot": 60, "stack": 90, "oop": "AA", "ip": "KQs"}
        >>> round(arena.solve(spot, progress=False).equity[0], 3)
        1.0
    """
    job = SolveJob(spot, out, accuracy, time, threads)
    job.run(progress)
    return job.solution


class SolveJob:
    """All of its input is checked as it is made, before any work."""

    def __init__(
        self,
        spot: PathLike | Mapping[str, Any],
        out: PathLike | None,
        accuracy: str | None,
        time: str | float | None,
        threads: int | None,
    ) -> None:
        self._seconds = math.inf if time is None else parse_duration(time)
        self._threads = whole_number(
            "threads", cores() if threads is None else threads, 1, _MAX_THREADS
        )
        self._file = None if out is None else user_path(out) / FILE_NAME
        if self._file:
            check_folder(self._file.parent)
        if saved := _saved_file(spot):
            if self._file and self._file.resolve() != saved.resolve():
                raise ArenaError("A saved solution goes on in its own folder. Leave out --out.")
            self._file, self.solution = saved, Solution.load(saved)
            wanted = self.solution.spot
        else:
            wanted = Spot.read(
                spot if isinstance(spot, Mapping) else read_document(user_path(spot))
            )
        if accuracy is not None:
            wanted = Spot.read(wanted.model_dump() | {"accuracy": accuracy})
        self._resumes = bool(self._file and os.path.lexists(self._file))
        if not saved:
            self.solution = (
                _resumed(self._file, wanted) if self._file and self._resumes else Solution(wanted)
            )
        self.solution.spot = wanted

    def run(self, progress: bool) -> None:
        solution, folder = self.solution, self._file and self._file.parent
        if not (solution.is_accurate or solution.is_stuck):
            busy = f"Another process is solving in {folder}. Wait for it."
            with locked(folder, busy) if folder else nullcontext():
                if self._file and not self._resumes and os.path.lexists(self._file):
                    raise ArenaError(f"Another process has just saved in {folder}. Run this again.")
                self._improve(progress)
        if not solution.is_accurate:
            finer = " Set bits: 32 for a finer one." * (solution.game.bits == 16)
            why = f"It no longer improves.{finer}" if solution.is_stuck else self._how_to_go_on()
            notify(f"Stopped at {_state(solution)}, short of {solution.spot.accuracy}. {why}")

    def _improve(self, progress: bool) -> None:
        solution, game, began = self.solution, self.solution.game, monotonic()
        saved, reported, known = began, began, solution.exploitability
        if progress and game.table_bytes > 10**8:
            say(f"Solving, with {game.table_bytes / 1e9:.2f} GB of tables in {game.bits} bits.")

        def goes_on() -> bool:
            nonlocal saved, reported, known
            now = monotonic()
            if progress and solution.exploitability != known and now > reported + _REPORT_SECONDS:
                say(f"{solution.seconds:6.0f} s  {_state(solution)}")
                reported = now
            known = solution.exploitability
            return not requests and now < min(began + self._seconds, saved + _SAVE_SECONDS)

        with stop_requests(deferred=True) as requests:
            while not (solution.is_accurate or solution.is_stuck):
                solution.improve(self._threads, goes_on)
                if self._file:
                    solution.save(self._file)
                if requests:
                    raise KeyboardInterrupt(f"It had {_state(solution)}. {self._how_to_go_on()}")
                if (saved := monotonic()) >= began + self._seconds:
                    break

    def _how_to_go_on(self) -> str:
        if self._file:
            return f"To go on: arena solve {self._file.parent}"
        return "To be able to go on, give a folder with --out."


def _saved_file(spot: Any) -> Path | None:
    if isinstance(spot, Mapping):
        return None
    if not isinstance(spot, str | os.PathLike):
        raise ArenaError(f"A spot is a path or a dict, not {spot!r:.60}.")
    if os.path.isdir(path := user_path(spot)):  # noqa: PTH112 (a name may be too long)
        return path / FILE_NAME
    return path if path.suffix == ".safetensors" else None


def _resumed(file: Path, spot: Spot) -> Solution:
    solution = Solution.load(file)
    ours, theirs = spot.model_dump(), solution.spot.model_dump()
    free = ("accuracy", "bits") if spot.bits is None else ("accuracy",)
    for key in ours:
        if key not in free and ours[key] != theirs[key]:
            raise ArenaError(
                f"{file.parent} has the solution of another spot, which differs in the key {key}. "
                "Name another folder."
            )
    return solution


def _state(solution: Solution) -> str:
    share = solution.exploitability / float(solution.spot.pot)
    return f"an exploitability of {share:.2%} of the pot after {solution.iterations:,} iterations"

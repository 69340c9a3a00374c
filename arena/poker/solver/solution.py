"""A spot and how far it is solved; solving it further; and its file."""

import math
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from arena.core.display import Displayed, Rows
from arena.core.storage.archive import Format
from arena.core.system.threads import cores
from arena.poker.solver.position import Position
from arena.poker.solver.results import NodeResult, node_result
from arena.poker.solver.spot import Spot, fraction
from arena.poker.solver.subgame import Subgame

SOLUTION = Format("arena solution", 1, sealed=True)
FILE_NAME = "solution.safetensors"
_STORED = "regrets", "averages"
_FIRST_CHECK = 10  # iterations
_PACE = 1.7  # exploitability falls about as this power of the iterations does
_PATIENCE = 2000  # iterations, before a lack of progress counts


class Solution(Displayed):
    """What `arena.solve` gives. Each list has the seat out of position, and then the other."""

    seconds: float = 0.0
    """Spent on solving, in all."""
    exploitability: float = math.inf
    """In chips: the mean of what each seat's exact best response would gain."""

    def __init__(self, spot: Spot, allocates: bool = True) -> None:
        self.spot, self.game = spot, Subgame(spot, allocates)
        self._checks: list[tuple[int, float]] = []  # iterations, and the share of the pot then

    @property
    def iterations(self) -> int:
        return self.game.cfr.iterations

    @property
    def ev(self) -> list[float]:
        """In chips: what each seat takes from the starting pot."""
        return self.node.ev  # type: ignore[return-value]

    @property
    def equity(self) -> list[float]:
        """Each seat's share of the pot if nobody bet."""
        return self.node.equity  # type: ignore[return-value]

    @cached_property
    def node(self) -> NodeResult:
        """The first decision."""
        return self.at()

    def at(self, line: str | list[str] = "") -> NodeResult:
        """Any node of the solution.

        Args:
            line: The moves and cards that lead there, such as `"check, bet 94, call, 7c"`.

        Example:
            >>> spot = {"board": "Ks9h4c2d3s", "pot": 60, "stack": 90, "oop": "AA,88", "ip": "KQs"}
            >>> arena.solve(spot, progress=False).at("check").seat
            'ip'
        """
        with self.game.cfr.on_threads(cores()):
            return node_result(Position.start(self.game).after(line))

    @property
    def is_accurate(self) -> bool:
        return self.exploitability <= fraction(self.spot.accuracy) * float(self.spot.pot)

    @property
    def is_stuck(self) -> bool:
        """Whether the later half of its work brought nothing, as rounding or a rake can cause."""
        done, gaps = np.reshape(self._checks, (-1, 2)).T
        if not len(done) or done[-1] < _PATIENCE:
            return False
        early, late = (gaps[(done > done[-1] / n / 2) & (done <= done[-1] / n)] for n in (2, 1))
        return bool(np.median(late) > 0.9 * np.median(early))

    def improve(self, threads: int, goes_on: Callable[[], bool] = lambda: True) -> None:
        """Until it is accurate or stuck, or `goes_on` says no, which it asks after each iteration.

        Stopping and going on changes no result, unless it is accurate at a stop between two checks.
        """
        cfr, stopped = self.game.cfr, False
        with cfr.on_threads(threads):
            while not (stopped or self.is_accurate or self.is_stuck):
                began, due = time.monotonic(), self._next_check()
                cfr.iterate()
                if checks := self.iterations >= due:
                    self._checks.append((self.iterations, self.measure()))
                self.seconds += time.monotonic() - began
                if (stopped := not goes_on()) and not checks:
                    self.measure()

    def measure(self) -> float:
        """Bring `exploitability` up to date. It gives that as a share of the pot."""
        vars(self).pop("node", None)
        share = self.game.exploitability()
        self.exploitability = share * float(self.spot.pot)
        return share

    def _next_check(self) -> int:
        """A check costs half an iteration, so it waits until the accuracy may be reached."""
        if not self._checks:
            return _FIRST_CHECK
        done, gap = self._checks[-1]
        expected = done * (gap / fraction(self.spot.accuracy)) ** (1 / _PACE)
        return int(np.clip(expected, done + 2 + done // 25, 1.5 * done))

    def save(self, path: Path) -> None:
        spot = self.spot.model_copy(update={"bits": self.game.bits}).model_dump(mode="json")
        state = {"iterations": self.iterations, "seconds": self.seconds, "checks": self._checks}
        tables = [{key: getattr(each, key) for key in _STORED} for each in self.game.cfr.tables]
        facts = {"spot": spot, "exploitability": self.exploitability}
        SOLUTION.write(path, facts | state | {"streets": tables})

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = SOLUTION.read(path)
        with SOLUTION.parsing(path):
            solution = cls(Spot.read(stored["spot"]), allocates=False)
            cfr = solution.game.cfr
            cfr.iterations, solution.seconds = int(stored["iterations"]), float(stored["seconds"])
            solution.exploitability = float(stored["exploitability"])
            solution._checks = [(int(done), float(gap)) for done, gap in stored["checks"]]
            for at, (blank, tables) in enumerate(zip(cfr.tables, stored["streets"], strict=True)):
                filled = {key: _like(getattr(blank, key), tables[key]) for key in _STORED}
                cfr.tables[at] = blank._replace(**filled)
        return solution

    def _headline(self) -> str:
        return f"{self.spot.board}, with an exploitability of {self.exploitability:.3g}"

    def _rows(self) -> Rows:
        return self.node._rows()


def _like(blanks: tuple[np.ndarray, ...], stored: list[np.ndarray]) -> Any:
    if [(each.shape, each.dtype) for each in stored] != [
        (each.shape, each.dtype) for each in blanks
    ]:
        raise ValueError("its tables do not fit its spot")
    return tuple(np.require(each, requirements=["C", "A", "W"]) for each in stored)

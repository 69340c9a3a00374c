"""What a run shows on standard error: a bar on a terminal, else a line for each evaluation."""

import sys
import threading
from typing import IO, Self, cast

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from arena.core.system.console import SafeStream
from arena.selfplay.output.metrics import PAYOFF, Row, scores_in
from arena.selfplay.output.standing import brief_standing, leads_in


class ProgressBar:
    def __init__(
        self, shown: bool, metrics: list[Row], unit: str, since: tuple[int, float] | None
    ) -> None:
        """It watches `metrics` for new rows.

        Speed is measured `since` these games and seconds, or else since the first update.
        """
        self._metrics, self._unit, self._since = metrics, unit, since
        self._console = Console(file=cast(IO[str], SafeStream(sys.stderr)), quiet=not shown)
        swaps = threading.current_thread() is threading.main_thread()  # all share the streams
        self._bar = Progress(
            BarColumn(bar_width=16),
            TaskProgressColumn(),
            TimeRemainingColumn(compact=True),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            disable=not (shown and (self._console.is_terminal or self._console.is_jupyter)),
            refresh_per_second=2,
            redirect_stdout=swaps,
            redirect_stderr=swaps,
        )
        self._task = self._bar.add_task("starting", total=1)
        self._rows = len(metrics)
        self._due = 0.0

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def update(self, games: int, seconds: float, progress: float) -> None:
        evaluated = len(self._metrics) > self._rows
        if not evaluated and seconds < self._due:
            return
        self._rows, self._due = len(self._metrics), seconds + 0.25
        parts = [f"{games:,} {self._unit}", *self._speed(games, seconds), *self._scores()]
        self._bar.update(self._task, completed=progress, description="  ".join(parts))
        if evaluated and self._bar.disable:
            self._console.out(f"{progress:4.0%}", *parts, sep="  ", highlight=False)

    def say(self, line: str) -> None:
        self._console.out(line, highlight=False)

    def _scores(self) -> list[str]:
        """A bar has no room for the payoffs behind the leads."""
        if not self._metrics:
            return []
        scores, words = scores_in(self._metrics[-1]), brief_standing(self._metrics)
        if leads_in(self._metrics[-1]) and not self._bar.disable:
            scores = {name: scores[name] for name in scores if not name.startswith(PAYOFF)}
        return [*(f"{name} {score:.4f}" for name, score in scores.items()), *words]

    def _speed(self, games: int, seconds: float) -> list[str]:
        """Empty until some time has been measured."""
        self._since = self._since or (games, seconds)
        games, seconds = games - self._since[0], seconds - self._since[1]
        return [f"{games / seconds:,.0f} {self._unit}/s"] if seconds > 0 else []

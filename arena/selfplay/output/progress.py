"""What a run shows on standard error: a bar on a terminal, else a line for each evaluation."""

import sys
import threading
from typing import IO, Self, cast

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from arena.core.system.console import SafeStream
from arena.selfplay.output.metrics import scores_in
from arena.selfplay.trainer import Training


class ProgressBar:
    def __init__(self, training: Training, shown: bool) -> None:
        self._training = training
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
        self._rows = len(training.metrics)
        self._due = 0.0
        self._since = (training.games, training.seconds) if training.scheme.long_lessons else None

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def update(self) -> None:
        training = self._training
        evaluated = len(training.metrics) > self._rows
        if not evaluated and training.seconds < self._due:
            return
        self._rows, self._due = len(training.metrics), training.seconds + 0.25
        scores = scores_in(training.metrics[-1]) if training.metrics else {}
        parts = [
            training.spent,
            *self._speed(),
            *(f"{name} {score:.4f}" for name, score in scores.items()),
        ]
        self._bar.update(self._task, completed=training.progress, description="  ".join(parts))
        if evaluated and self._bar.disable:
            self._console.out(f"{training.progress:4.0%}", *parts, sep="  ", highlight=False)

    def _speed(self) -> list[str]:
        """None yet after a short first lesson, which the clock leaves out."""
        training = self._training
        self._since = self._since or (training.games, training.seconds)
        games, seconds = training.games - self._since[0], training.seconds - self._since[1]
        return [f"{games / seconds:,.0f} {training.scheme.counts}/s"] if seconds > 0 else []

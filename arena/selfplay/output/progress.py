"""What a run shows on standard error: a bar on a terminal, else a line for each evaluation."""

import sys
import threading
from typing import IO, Self, cast

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from arena.core.system.console import SafeStream
from arena.selfplay.output.metrics import scores_in
from arena.selfplay.trainer import Trainer


class ProgressBar:
    def __init__(self, trainer: Trainer, shown: bool) -> None:
        self._trainer = trainer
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
        self._rows = len(trainer.metrics)
        self._due = 0.0
        self._since = (trainer.games, trainer.seconds) if trainer.scheme.long_iterations else None

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def update(self) -> None:
        trainer = self._trainer
        evaluated = len(trainer.metrics) > self._rows
        if not evaluated and trainer.seconds < self._due:
            return
        self._rows, self._due = len(trainer.metrics), trainer.seconds + 0.25
        scores = scores_in(trainer.metrics[-1]) if trainer.metrics else {}
        parts = [
            trainer.spent,
            *self._speed(),
            *(f"{name} {score:.4f}" for name, score in scores.items()),
        ]
        self._bar.update(self._task, completed=trainer.progress, description="  ".join(parts))
        if evaluated and self._bar.disable:
            self._console.out(f"{trainer.progress:4.0%}", *parts, sep="  ", highlight=False)

    def _speed(self) -> list[str]:
        """None yet after a short first lesson, which the clock leaves out."""
        trainer = self._trainer
        self._since = self._since or (trainer.games, trainer.seconds)
        games, seconds = trainer.games - self._since[0], trainer.seconds - self._since[1]
        return [f"{games / seconds:,.0f} {trainer.scheme.counts}/s"] if seconds > 0 else []

"""The one training loop: play, learn, evaluate and save until the budget is spent."""

import gc
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from arena.core.archive import all_finite
from arena.core.errors import ArenaError, Diverged, GameFailed
from arena.core.threads import torch_threads
from arena.selfplay.curves import draw_curves
from arena.selfplay.folder import CHECKPOINT, RunFolder
from arena.selfplay.metrics import Row, tensorboard, write_table
from arena.selfplay.progress import ProgressBar
from arena.selfplay.training import Training

_PATIENCE = 2.0  # seconds
_REDRAW = 20.0  # the fewest seconds between two drawings of the curves, which take about one


def run(training: Training, folder: RunFolder, progress: bool, kept: Callable[[], None]) -> None:
    """Ctrl-C saves, and then raises `KeyboardInterrupt`. `kept` is called after a checkpoint."""
    board = folder.tensorboard if training.train.tensorboard else None
    try:
        with (
            torch_threads(training.train.threads),
            _stop_requests() as stop,
            ProgressBar(training, progress) as bar,
            tensorboard(board, training.metrics) as log,
        ):
            try:
                _spend_budget(training, folder, bar, stop, log, kept)
            except GameFailed:
                if stop.is_set():  # a scheduler signals the workers too
                    raise KeyboardInterrupt("The last checkpoint stands.") from None
                raise
    except ArenaError as error:
        state = (
            "The last good checkpoint is kept" if folder.checkpoint.exists() else "No checkpoint"
        )
        remedy = (
            "Train again with a lower agent.learning_rate or agent.reward_scale, and see that "
            "the game's rewards are finite"
            if isinstance(error, Diverged)
            else f"Once that is mended, go on with `arena resume {folder.path}`"
        )
        raise type(error)(
            f"Training stopped after {training.spent}. {error} {state} in {folder.path}. {remedy}."
        ) from error
    if training.progress < 1:
        raise KeyboardInterrupt(
            f"Saved after {training.spent}. Go on with `arena resume {folder.path}`."
        )


def write_checkpoint(training: Training, folder: RunFolder) -> None:
    state = training.state()
    if not all_finite(state["scheme"]):
        raise Diverged("The learner's weights or memories turned NaN or infinite.")
    CHECKPOINT.write(folder.checkpoint, state)


def _spend_budget(
    training: Training,
    folder: RunFolder,
    bar: ProgressBar,
    stop: threading.Event,
    log: Callable[[Row], None],
    kept: Callable[[], None],
) -> None:
    train = training.train
    write_table(folder.metrics, training.metrics)
    if training.progress < 1:
        training.judge(training.scheme.snapshot())  # compiles before the clock starts
    saved, drawn = training.seconds, training.seconds
    # The clock starts after the first lesson, which may have had to compile; but not where that
    # lesson may be most of the run.
    start = time.monotonic() - training.seconds if training.scheme.long_lessons else None
    training.start_lap()
    while training.progress < 1 and not stop.is_set():
        before = training.progress
        training.advance()
        if start is None:
            start = time.monotonic() - training.seconds
            training.start_lap()
        training.seconds = time.monotonic() - start
        due = int(training.progress * train.evaluations) > int(before * train.evaluations)
        if due or training.scheme.long_lessons:
            training.evaluate()
            log(training.metrics[-1])
            write_table(folder.metrics, training.metrics)
        if int(training.progress * train.snapshots) > int(before * train.snapshots):
            training.agent().save(folder.snapshot(training.games))
        bar.update()
        if training.seconds - saved >= train.checkpoint_seconds and training.progress < 1:
            _save(training, folder)
            if training.seconds - drawn >= _REDRAW:
                _draw(training, folder)
                gc.collect()  # a figure is megabytes in a cycle, and lessons seldom set this off
                drawn = training.seconds
            kept()
            saved = time.monotonic() - start
    _save(training, folder)
    _draw(training, folder)


def _save(training: Training, folder: RunFolder) -> None:
    write_checkpoint(training, folder)
    training.agent().save(folder.agent)
    training.scheme.save(folder)


def _draw(training: Training, folder: RunFolder) -> None:
    if training.metrics:
        config = training.config
        title = f"{config.irl or config.agent} on {config.game}"
        draw_curves(folder.curves, training.metrics, title, training.scheme.counts)
        training.scheme.draw(folder)


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C or SIGTERM sets the event, so that the loop ends between two lessons.

    A second one, after a while, ends it at once. Those that come together are one request: a
    terminal and a parent process may each pass it on.
    """
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM)
    if threading.current_thread() is not threading.main_thread():
        yield stop
        return
    first = math.inf

    def request(*_: object) -> None:
        nonlocal first
        first = min(first, time.monotonic())
        if time.monotonic() - first > _PATIENCE:
            raise KeyboardInterrupt("The last checkpoint stands.")
        stop.set()

    before = [signal.signal(number, request) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)

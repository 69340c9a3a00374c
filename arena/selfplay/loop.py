"""The one training loop: play, learn, evaluate and save until the budget is spent."""

import gc
import threading
import time
from collections.abc import Callable

from arena.agents.networks.devices import deterministic
from arena.core.errors import ArenaError, Diverged, GameFailed
from arena.core.storage.archive import all_finite
from arena.core.system.console import safe_output
from arena.core.system.signals import StopRequests, stop_requests
from arena.core.system.threads import torch_threads
from arena.selfplay.output.curves import draw_curves
from arena.selfplay.output.folder import CHECKPOINT, RunFolder
from arena.selfplay.output.metrics import Row, tensorboard, write_table
from arena.selfplay.output.progress import ProgressBar
from arena.selfplay.trainer import Training

_DRAWING = threading.Lock()  # matplotlib shares its parsers and caches among threads
_REDRAW = 20.0  # the fewest seconds between two drawings of the curves, which take about one


def run(training: Training, folder: RunFolder, progress: bool, kept: Callable[[], None]) -> None:
    """A signal saves, and then raises `KeyboardInterrupt`. `kept` is called after a checkpoint."""
    board = folder.tensorboard if training.train.tensorboard else None
    try:
        with (
            torch_threads(training.train.threads),
            deterministic(training.device),
            stop_requests(deferred=True) as stop,
            safe_output(),
            ProgressBar(training, progress) as bar,
            tensorboard(board, training.metrics) as log,
        ):
            try:
                _spend_budget(training, folder, bar, stop, log, kept)
            except GameFailed:
                if stop:  # a scheduler signals the workers too
                    raise KeyboardInterrupt("The last checkpoint stands.") from None
                raise
    except ArenaError as error:
        state = (
            "The last good checkpoint is kept" if folder.checkpoint.exists() else "No checkpoint"
        )
        remedy = (
            _against_divergence(training)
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
    if stop:
        raise KeyboardInterrupt(f"The run had ended, and is saved in {folder.path}.")


def _against_divergence(training: Training) -> str:
    keys = ("agent.learning_rate", "agent.reward_scale")
    known = " or ".join(key for key in keys if key in training.config.settings)
    return (
        f"Train again with a lower {known or 'learning rate'}, and see that the game's rewards "
        "are finite"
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
    stop: StopRequests,
    log: Callable[[Row], None],
    kept: Callable[[], None],
) -> None:
    train = training.train
    write_table(folder.metrics, training.metrics)
    if training.progress < 1:
        with training.seeded():
            training.judge(training.scheme.snapshot())  # compiles before the clock starts
    saved, drawn = training.seconds, training.seconds
    # The clock starts after the first lesson, which may have had to compile; but not where that
    # lesson may be most of the run.
    start = time.monotonic() - training.seconds if training.scheme.long_lessons else None
    training.start_lap()
    while training.progress < 1 and not stop:
        with training.seeded():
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
                    gc.collect()  # a figure is megabytes in a cycle, which lessons seldom free
                    drawn = training.seconds
                kept()
                saved = time.monotonic() - start
    with training.seeded():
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
        with training.seeded(), _DRAWING:
            draw_curves(folder.curves, training.metrics, title, training.scheme.counts)
            training.scheme.draw(folder)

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
from arena.selfplay.trainer import Trainer

_DRAWING = threading.Lock()  # matplotlib shares its parsers and caches among threads
_REDRAW = 20.0  # the fewest seconds between two drawings of the curves, which take about one


def run(trainer: Trainer, folder: RunFolder, progress: bool, kept: Callable[[], None]) -> None:
    """A signal saves, and then raises `KeyboardInterrupt`. `kept` is called after a checkpoint."""
    board = folder.tensorboard if trainer.train.tensorboard else None
    try:
        with (
            torch_threads(trainer.train.threads),
            deterministic(trainer.device),
            stop_requests(deferred=True) as stop,
            safe_output(),
            ProgressBar(trainer, progress) as bar,
            tensorboard(board, trainer.metrics) as log,
        ):
            try:
                _spend_budget(trainer, folder, bar, stop, log, kept)
            except GameFailed:
                if stop:  # a scheduler signals the workers too
                    raise KeyboardInterrupt("The last checkpoint stands.") from None
                raise
    except ArenaError as error:
        state = (
            "The last good checkpoint is kept" if folder.checkpoint.exists() else "No checkpoint"
        )
        remedy = (
            _against_divergence(trainer)
            if isinstance(error, Diverged)
            else f"Once that is mended, go on with `arena resume {folder.path}`"
        )
        raise type(error)(
            f"Training stopped after {trainer.spent}. {error} {state} in {folder.path}. {remedy}."
        ) from error
    if trainer.progress < 1:
        raise KeyboardInterrupt(
            f"Saved after {trainer.spent}. Go on with `arena resume {folder.path}`."
        )
    if stop:
        raise KeyboardInterrupt(f"The run had ended, and is saved in {folder.path}.")


def _against_divergence(trainer: Trainer) -> str:
    keys = ("agent.learning_rate", "agent.reward_scale")
    known = " or ".join(key for key in keys if key in trainer.config.settings)
    return (
        f"Train again with a lower {known or 'learning rate'}, and see that the game's rewards "
        "are finite"
    )


def write_checkpoint(trainer: Trainer, folder: RunFolder) -> None:
    state = trainer.state()
    if not all_finite(state["scheme"]):
        raise Diverged("The learner's weights or memories turned NaN or infinite.")
    CHECKPOINT.write(folder.checkpoint, state)


def _spend_budget(
    trainer: Trainer,
    folder: RunFolder,
    bar: ProgressBar,
    stop: StopRequests,
    log: Callable[[Row], None],
    kept: Callable[[], None],
) -> None:
    train = trainer.train
    write_table(folder.metrics, trainer.metrics)
    if trainer.progress < 1:
        with trainer.seeded():
            trainer.evaluator(trainer.scheme.snapshot())  # compiles before the clock starts
    saved, drawn = trainer.seconds, trainer.seconds
    # The clock starts after the first lesson, which may have had to compile; but not where that
    # lesson may be most of the run.
    start = time.monotonic() - trainer.seconds if trainer.scheme.long_iterations else None
    trainer.start_lap()
    while trainer.progress < 1 and not stop:
        with trainer.seeded():
            before = trainer.progress
            trainer.advance()
            if start is None:
                start = time.monotonic() - trainer.seconds
                trainer.start_lap()
            trainer.seconds = time.monotonic() - start
            due = int(trainer.progress * train.evaluations) > int(before * train.evaluations)
            if due or trainer.scheme.long_iterations:
                trainer.evaluate()
                log(trainer.metrics[-1])
                write_table(folder.metrics, trainer.metrics)
            if int(trainer.progress * train.snapshots) > int(before * train.snapshots):
                trainer.agent().save(folder.snapshot(trainer.games))
            bar.update()
            if trainer.seconds - saved >= train.checkpoint_seconds and trainer.progress < 1:
                _save(trainer, folder)
                if trainer.seconds - drawn >= _REDRAW:
                    _draw(trainer, folder)
                    gc.collect()  # a figure is megabytes in a cycle, which lessons seldom free
                    drawn = trainer.seconds
                kept()
                saved = time.monotonic() - start
    with trainer.seeded():
        _save(trainer, folder)
    _draw(trainer, folder)


def _save(trainer: Trainer, folder: RunFolder) -> None:
    write_checkpoint(trainer, folder)
    trainer.agent().save(folder.agent)
    trainer.scheme.save(folder)


def _draw(trainer: Trainer, folder: RunFolder) -> None:
    if trainer.metrics:
        config = trainer.config
        title = f"{config.irl or config.agent} on {config.game}"
        with trainer.seeded(), _DRAWING:
            draw_curves(folder.curves, trainer.metrics, title, trainer.scheme.counts)
            trainer.scheme.draw(folder)

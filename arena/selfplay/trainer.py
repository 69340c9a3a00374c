"""The one training loop: learn, evaluate and save until the budget is spent."""

import copy
import gc
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from arena.agents.networks.devices import deterministic
from arena.agents.policies.agent_file import StoredPolicy
from arena.core.errors import ArenaError, Diverged, GameFailed, WorkerLost, notify
from arena.core.policy import unwrap_policy
from arena.core.spec import GameSpec
from arena.core.storage.archive import all_finite
from arena.core.streams import subseed
from arena.core.system.console import safe_output
from arena.core.system.executor import Executor
from arena.core.system.generators import (
    holding_globals,
    restoring_globals,
    seed_globals,
    seeded_globals,
)
from arena.core.system.signals import StopRequests, stop_requests
from arena.core.system.threads import torch_threads
from arena.games.catalog import current_versions
from arena.games.registry import GAMES
from arena.selfplay.config import upgraded
from arena.selfplay.context import TrainContext
from arena.selfplay.evaluator import Evaluator
from arena.selfplay.fingerprints import has_users_code
from arena.selfplay.monitor import Monitor
from arena.selfplay.output.curves import draw_curves
from arena.selfplay.output.folder import CHECKPOINT, RunFolder
from arena.selfplay.output.metrics import Row, tensorboard, write_table
from arena.selfplay.output.progress import ProgressBar
from arena.selfplay.plan import RunPlan
from arena.selfplay.run import Run

_DRAWING = threading.Lock()  # matplotlib shares its parsers and caches among threads
_REDRAW = 20.0  # the fewest seconds between two drawings of the curves, which take about one
_EVALUATING, _NEGLIGIBLE = 0.07, 0.5  # a share of the time, and seconds
_ATTEMPTS = 3  # from one checkpoint


class Trainer:
    """Carries out a plan: `start` or `load_checkpoint`, then `run`, all in a locked folder.

    It opens the plan's tables, so it must be closed.
    """

    def __init__(self, plan: RunPlan, executor: Executor | None = None) -> None:
        """Without an executor, all shards take turns in this process."""
        self.plan, self.config = plan, plan.config  # a resume may extend the config's budget
        self._executor, self._needs_globals = executor, _needs_globals(plan)
        self._globals_seed = subseed(plan.config.seed, "global generators")
        self._saved_games = 0
        self._open()

    def _open(self) -> None:
        plan, config, executor = self.plan, self.config, self._executor
        self.seconds, self._iterations = 0.0, 0
        context = TrainContext(
            plan.game, plan.train, plan.device, config.seed, config.workers, config.budget
        )
        if executor:
            context.executor, context.jobs = executor, executor.jobs
        with ExitStack() as stack:
            if self._needs_globals:
                stack.enter_context(restoring_globals())
            stack.enter_context(context.sharded(plan.learner, self._needs_globals))
            with seeded_globals(config.seed) if self._needs_globals else nullcontext():
                self._context = context = stack.enter_context(context.opened())
            with self._seeded(), torch_threads(plan.train.threads):
                self.scheme = plan.scheme(
                    context, plan.learner, plan.scheme_settings, plan.opponents
                )
            self._evaluator = stack.enter_context(closing(Evaluator(context, plan.opponents)))
            beside = min(context.executor.jobs, plan.train.shards) > 1 and not self._needs_globals
            may_worsen = plan.learner.plays_games or plan.learner.has_network  # unlike a solver
            selects = may_worsen and not config.irl
            self._monitor = stack.enter_context(closing(Monitor(self._evaluator, beside, selects)))
            stack.callback(self._evaluator.stopped.set)
            self._resources = stack.pop_all()

    def close(self) -> None:
        self._resources.close()

    @property
    def metrics(self) -> list[Row]:
        return self._monitor.rows

    @property
    def games(self) -> int:
        return self.scheme.games

    @property
    def steps(self) -> int:
        return self.scheme.steps

    @property
    def spent_text(self) -> str:
        return f"{self.games:,} {self.scheme.unit}"

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        budget = self.config.budget
        return min(1.0, max(getattr(self, budget.unit) / budget.amount, self.scheme.progress))

    def start(self, folder: RunFolder, pretrained: bool = False) -> None:
        """Write what a resume needs. A `pretrained` learner cannot be rebuilt from its seed."""
        with folder.starting(self.config), self._seeded():
            for index, policy in enumerate(map(unwrap_policy, self.plan.opponents)):
                if isinstance(policy, StoredPolicy):
                    policy.save(folder.opponent(index))
            self.scheme.save_inputs(folder)
            if pretrained:
                self._write_checkpoint(folder)

    def load_checkpoint(self, folder: RunFolder) -> None:
        """Go back to it, and remove what was written later. Without one, the run starts again."""
        if state := folder.read_checkpoint():
            with CHECKPOINT.parsing(folder.checkpoint):
                trained_on, began = GameSpec.from_stored(state["game"]), upgraded(state["config"])
            self.plan.game.spec.check_fits(trained_on, f"The run {folder.path}")
            self._check_unchanged(began, folder)
            with CHECKPOINT.parsing(folder.checkpoint), self._seeded():
                self.seconds, self._iterations = state["seconds"], state.get("lessons", 0)
                self._monitor.restore(state)
                self.scheme.restore(state["scheme"])
        config = self.config
        if (config.versions, config.device) != (current_versions(config.game), self.plan.device):
            notify(
                "This run began on other versions or another device, so it may not end bit for "
                "bit like one that never stopped."
            )
        folder.trim(self.games)

    def run(
        self,
        folder: RunFolder,
        show_progress: bool,
        on_checkpoint: Callable[[], None] = lambda: None,
    ) -> Run:
        """Train to the end. A signal saves the run, and then raises `KeyboardInterrupt`.

        If a cluster loses a worker, the run goes on from its last checkpoint with new ones.
        """
        losses_at: Counter[int] = Counter()
        with self._explaining_errors(folder):
            while True:
                try:
                    if losses_at:
                        self._reopen(folder)
                    return self._run(folder, show_progress, on_checkpoint)
                except WorkerLost as error:
                    self.close()
                    losses_at[self._saved_games] += 1
                    if losses_at[self._saved_games] == _ATTEMPTS:
                        raise
                    notify(f"{error} The run goes on from its last checkpoint.")

    def _reopen(self, folder: RunFolder) -> None:
        self.plan = replace(self.plan, scheme_settings=self.scheme.config)  # it may be extended
        self._open()
        self.load_checkpoint(folder)

    def _run(
        self, folder: RunFolder, show_progress: bool, on_checkpoint: Callable[[], None]
    ) -> Run:
        train, scheme, self._context.budget = self.plan.train, self.scheme, self.config.budget
        since = (self.games, self.seconds) if scheme.long_iterations else None
        with (
            torch_threads(train.threads),
            deterministic(self.plan.device),
            stop_requests(deferred=True) as stop,
            safe_output(),
            ProgressBar(show_progress, self.metrics, scheme.unit, since) as bar,
            tensorboard(folder.tensorboard if train.tensorboard else None, self.metrics) as log,
        ):
            if self.plan.choices and not self._iterations:
                bar.say(self.plan.choices)
            try:
                self._loop(folder, bar, stop, log, on_checkpoint)
            except GameFailed:
                if stop:  # a scheduler signals the workers too
                    raise KeyboardInterrupt("The last checkpoint stands.") from None
                raise
        if self.progress < 1:
            raise KeyboardInterrupt(
                f"Saved after {self.spent_text}. Go on with `arena resume {folder.path}`."
            )
        if stop:
            raise KeyboardInterrupt(f"The run had ended, and is saved in {folder.path}.")
        if notice := scheme.final_notice():
            notify(notice)
        with self._seeded():
            policy = self._agent()
        policy.name = str(folder.path)
        best = self._monitor.best.games
        best_games = best if best >= 0 else None
        return Run(policy, folder.path, self.metrics, scheme.reward, scheme.unit, best_games)

    def _loop(
        self,
        folder: RunFolder,
        bar: ProgressBar,
        stop: StopRequests,
        log: Callable[[Row], None],
        on_checkpoint: Callable[[], None],
    ) -> None:
        train, monitor = self.plan.train, self._monitor

        def write_row(wait: bool) -> None:
            if monitor.finish_row(wait, folder.best):
                log(self.metrics[-1])
                write_table(folder.metrics, self.metrics)

        write_table(folder.metrics, self.metrics)
        if self.progress < 1:
            with self._seeded():
                self._evaluator.warm_up(self.scheme.snapshot())
        saved = drawn = began = self.seconds
        # The clock starts after the first iteration, which may have had to compile; but not where
        # that iteration may be most of the run.
        start = time.monotonic() - self.seconds if self.scheme.long_iterations else None
        monitor.measure_from(self.games, self.seconds)
        while self.progress < 1 and not stop:
            with self._seeded():
                before = self.progress
                self.run_iteration()
                if start is None:
                    start = time.monotonic() - self.seconds
                    monitor.measure_from(self.games, self.seconds)
                self.seconds = time.monotonic() - start
                if self._is_evaluation_due(before, self.seconds - began):
                    write_row(wait=True)
                    self._start_row()
                if int(self.progress * train.snapshots) > int(before * train.snapshots):
                    self._agent().save(folder.snapshot(self.games))
                saves = self.seconds - saved >= train.checkpoint_seconds and not self._would_wait
                write_row(wait=saves or self.progress == 1)
                bar.update(self.games, self.seconds, self.progress)
                if saves and self.progress < 1:
                    self._save(folder)
                    if self.seconds - drawn >= _REDRAW:
                        self._draw(folder)
                        gc.collect()  # a figure is megabytes in a reference cycle
                        drawn = self.seconds
                    on_checkpoint()
                    saved = time.monotonic() - start
        write_row(wait=True)
        with self._seeded():
            self._save(folder)
        self._draw(folder)

    def run_iteration(self) -> None:
        """Have the scheme train its learners once, and keep their losses for the metrics."""
        self._iterations += 1
        self._monitor.add_losses(self.scheme.train_learners(self.progress))

    @property
    def _would_wait(self) -> bool:
        """For an evaluation, at the cost of a budget in time."""
        return self.config.budget.is_timed and self._monitor.is_busy

    def _is_evaluation_due(self, before: float, seconds: float) -> bool:
        """Under a budget in time, one is left out if those so far took too much of it."""
        if self.progress == 1 or self.scheme.long_iterations:
            return True
        count, timed = self.plan.train.evaluations, self.config.budget.is_timed
        too_much = timed and self._monitor.evaluating > max(_EVALUATING * seconds, _NEGLIGIBLE)
        is_time = int(self.progress * count) > int(before * count)
        return is_time and not (too_much or self._would_wait)

    def _start_row(self) -> None:
        spent = {
            "games": self.games,
            "steps": self.steps,
            "seconds": round(self.seconds, 4),
            "progress": self.progress,
        }
        self._monitor.start_row(spent, self._agent, self.scheme.extra_metrics())

    def _agent(self) -> StoredPolicy:
        """The agent so far, which says how it was trained."""
        config, agent = self.config, copy.copy(self.scheme.snapshot())
        run = config.model_dump(mode="json", include={"agent", "selfplay", "seed", "budget"}) | {
            "opponents": [opponent.name for opponent in config.opponents],
            "games": self.games,
            "steps": self.steps,
            "settings": config.settings,
            "versions": config.versions,
        }
        agent.origin = agent.origin | {"run": run | ({"irl": config.irl} if config.irl else {})}
        return agent

    def _save(self, folder: RunFolder) -> None:
        self._write_checkpoint(folder)
        self._agent().save(folder.agent)
        self.scheme.save(folder)

    def _write_checkpoint(self, folder: RunFolder) -> None:
        state = {
            "game": self.plan.game.spec.stored(),
            "config": self._defining(),
            "seconds": self.seconds,
            "lessons": self._iterations,
            **self._monitor.state(),
            "scheme": self.scheme.state(),
        }
        if not all_finite(state["scheme"]):
            raise Diverged("The learner's weights or memories turned NaN or infinite.")
        CHECKPOINT.write(folder.checkpoint, state)
        self._saved_games = self.games

    def _draw(self, folder: RunFolder) -> None:
        if self.metrics:
            config = self.config
            title = f"{config.irl or config.agent} on {config.game}"
            with self._seeded(), _DRAWING:
                draw_curves(folder.curves, self.metrics, title, self.scheme.unit)
                self.scheme.draw(folder)

    def _defining(self) -> dict[str, Any]:
        """What cannot change once there is a checkpoint. A resume may lift a learner's caps."""
        caps = [f"agent.{name}" for name in self.plan.learner.cap_settings]
        return {key: value for key, value in self.config.defining().items() if key not in caps}

    def _check_unchanged(self, began: dict[str, Any], folder: RunFolder) -> None:
        now = self._defining()
        if "agent.iterations" not in began:  # which 0.1.0 did not record
            now.pop("agent.iterations", None)
        for key in began | now:
            if now.get(key) != began.get(key):
                raise ArenaError(
                    f"{folder.config} was changed: {key} is {now.get(key)!r}, and the run began "
                    f"with {began.get(key)!r}. Change it back, or train a new run."
                )

    @contextmanager
    def _explaining_errors(self, folder: RunFolder) -> Iterator[None]:
        """Add how far the run got, and what to do next."""
        try:
            yield
        except ArenaError as error:
            exists = folder.checkpoint.exists()
            kept = "The last good checkpoint is kept" if exists else "No checkpoint"
            remedy = f"Once that is mended, go on with `arena resume {folder.path}`"
            if isinstance(error, Diverged):
                keys = ("agent.learning_rate", "agent.reward_scale")
                known = " or ".join(key for key in keys if key in self.config.settings)
                remedy = (
                    f"Train again with a lower {known or 'learning rate'}, and see that the "
                    "game's rewards are finite"
                )
            raise type(error)(
                f"Training stopped after {self.spent_text}. {error} {kept} in {folder.path}. "
                f"{remedy}."
            ) from error

    @contextmanager
    def _seeded(self) -> Iterator[None]:
        """Around each piece of work in which other people's code may use the global generators.

        They start from the run's seed and the number of iterations so far, so neither a resume
        nor a training in another thread changes what an iteration draws.
        """
        with holding_globals() if self._needs_globals else nullcontext():
            if self._needs_globals:
                seed_globals(self._globals_seed + self._iterations)
            yield


def _needs_globals(plan: RunPlan) -> bool:
    """Whether a run calls a user's code, or the rules and bots of another library."""
    config, spec = plan.config, plan.game.spec
    return (
        has_users_code(config)
        or plan.learner.is_plugin
        or any(opponent.source == "registered" for opponent in config.opponents)
        or (spec.seats > 1 and not GAMES.is_built_in(spec.name.partition("(")[0]))
    )

"""Going on with a run of any kind."""

from contextlib import closing

from arena.agents.loading import POLICIES, load
from arena.core.errors import ArenaError, notify
from arena.core.policy import Policy
from arena.core.storage.files import PathLike
from arena.core.system.executor import Executor
from arena.core.system.generators import holding_globals
from arena.envs.workers.tables import checked_workers
from arena.games.catalog import find_game
from arena.games.game import Game
from arena.selfplay.budget import MAX_COUNT, Budget
from arena.selfplay.config import Opponent, RunConfig, dotted
from arena.selfplay.fingerprints import after_edit, edited, fingerprinted
from arena.selfplay.jobs import run_executor
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.plan import RunPlan, plan_from_config
from arena.selfplay.run import Run
from arena.selfplay.trainer import Trainer


def resume(
    path: PathLike,
    *,
    games: int | None = None,
    steps: int | None = None,
    time: str | float | None = None,
    device: str | None = None,
    workers: int | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Run:
    """Go on from a run's last checkpoint: to the end of its budget, or for so much more.

    Args:
        path: The run folder.
        games: A further budget in games.
        steps: Or in moves.
        time: Or in seconds, or such as `"10m"`.
        device: Another than the run's own.
        workers: Another number than the run's own.
        jobs: The most cores to use; by default all.
        executor: In place of `jobs`, one from `arena.executor`.
        progress: Whether to report on standard error.

    Example:
        >>> run = arena.train("kuhn", "cfr", games=10, progress=False)
        >>> arena.resume(run.path, games=5, progress=False).metrics[-1]["games"]
        15
    """
    folder, more = RunFolder(path), Budget.given(games, steps, time)
    folder.read_config()  # before locking, which would make the folder
    with folder.locked():
        config = stored = folder.read_config()
        if workers is not None:
            config = config.model_copy(update={"workers": checked_workers(workers)})
        device = device or config.device
        with holding_globals():  # making a game may play it for a moment
            plan = stored_plan(folder, config, find_game(config.game), device)
        with (
            run_executor(plan, jobs, executor, more) as chosen,
            closing(Trainer(plan, chosen)) as trainer,
        ):
            trainer.load_checkpoint(folder)
            if more:
                _extend(trainer, more)
            if trainer.progress < 1:
                _record_edits(trainer)
            if trainer.config != stored:
                folder.write_config(trainer.config)
            return trainer.run(folder, progress)


def stored_plan(folder: RunFolder, config: RunConfig, game: Game, device: str) -> RunPlan:
    if config.irl:
        from arena.irl.demonstrations import Demonstrations
        from arena.irl.plan import imitation_from_config  # scipy is slow to import

        demos = Demonstrations.read(folder.demonstrations)
        return imitation_from_config(config, game, demos, device)
    opponents = [_opponent(folder, game, *each) for each in enumerate(config.opponents)]
    return plan_from_config(config, game, opponents, device)


def _opponent(folder: RunFolder, game: Game, index: int, opponent: Opponent) -> Policy:
    if opponent.source == "registered" and opponent.name not in POLICIES.names():
        raise ArenaError(
            f"This run's opponent {opponent.name!r} is Python code, which a run folder cannot "
            f"hold. Supply it with arena.register('policy', {opponent.name!r}, ...) or --plugin."
        )
    policy = load(folder.opponent(index) if opponent.source == "copied" else opponent.name, game)
    policy.name = opponent.name
    return policy


def _record_edits(trainer: Trainer) -> None:
    config, plan = trainer.config, trainer.plan
    present = fingerprinted(config, plan.game, plan.learner, plan.opponents)
    if not (subjects := edited(config, present)):
        return
    trainer.config = after_edit(config, present, trained := trainer.games + trainer.steps > 0)
    if trained:
        notify(
            f"The code of {subjects} has changed since this run's checkpoint, after "
            f"{trainer.spent_text}. The run goes on with the new code, and its config.json records "
            "that, so no batch or comparison takes it for a run of either version."
        )


def _extend(trainer: Trainer, more: Budget) -> None:
    config, scheme, learner = trainer.config, trainer.scheme, trainer.plan.learner
    if trainer.progress < 1:
        budgeted = f" of {config.budget}" * (config.budget.amount < MAX_COUNT)
        notify(
            f"The run had spent {trainer.progress:.0%} of its budget{budgeted}. It now ends "
            f"after {more} more."
        )
    budget = Budget(more.unit, getattr(trainer, more.unit) + more.amount)
    before = learner.config
    scheme.extend()
    settings = config.settings | dotted(**{scheme.section: scheme.config})
    if learner.config != before:  # a planner has lifted its cap on iterations
        settings |= dotted(agent=learner.config)
    trainer.config = config.model_copy(update={"budget": budget, "settings": settings})

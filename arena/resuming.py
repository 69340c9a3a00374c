"""Going on with a run of any kind."""

from arena.agents.registry import Learner
from arena.core.errors import notify
from arena.core.storage.files import PathLike
from arena.core.system.executor import Executor
from arena.core.system.generators import holding_globals
from arena.envs.workers.tables import checked_workers
from arena.games.catalog import find_game
from arena.games.game import Game
from arena.selfplay import train as runs
from arena.selfplay.budget import MAX_COUNT, Budget
from arena.selfplay.config import RunConfig, dotted
from arena.selfplay.fingerprints import after_edit, edited, fingerprinted
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.plan import RunPlan, rebuilt_learner
from arena.selfplay.trainer import Trainer


def resume(
    path: PathLike,
    *,
    games: int | None = None,
    steps: int | None = None,
    time: str | float | None = None,
    device: str | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> runs.Run:
    """Go on from the last checkpoint: to the end of the run's budget, or for so much more."""
    folder, more = RunFolder(path), Budget.given(games, steps, time)
    folder.read_config()  # before locking, which would make the folder
    with folder.locked():
        config = stored = folder.read_config()
        if workers is not None:
            config = config.model_copy(update={"workers": checked_workers(workers)})
        device = device or config.device
        with holding_globals():  # making a game may play it for a moment
            plan = stored_plan(folder, config, find_game(config.game), device)
        with runs.opened(plan, device, executor) as trainer:
            runs.take_up(trainer, folder, device)
            if more:
                _extend(trainer, plan.learner, more)
            if trainer.progress < 1:
                _record_edits(trainer, plan)
            if trainer.config != stored:
                folder.write_config(trainer.config)
            return runs.finish(trainer, folder, progress)


def stored_plan(folder: RunFolder, config: RunConfig, game: Game, device: str) -> RunPlan:
    if config.irl:
        from arena.irl.demonstrations import Demonstrations
        from arena.irl.setup import rebuilt  # scipy is slow to import

        return rebuilt(config, game, Demonstrations.read(folder.demonstrations), device)
    learner = rebuilt_learner(config, game, device)
    return RunPlan(config, game, learner, runs.stored_opponents(folder, game))


def _record_edits(trainer: Trainer, plan: RunPlan) -> None:
    config = trainer.config
    present = fingerprinted(config, plan.game, plan.learner, plan.opponents)
    if not (subjects := edited(config, present)):
        return
    trainer.config = after_edit(config, present, trained := trainer.games + trainer.steps > 0)
    if trained:
        notify(
            f"The code of {subjects} has changed since this run's checkpoint, after "
            f"{trainer.spent}. The run goes on with the new code, and its config.json records "
            "that, so no batch or comparison takes it for a run of either version."
        )


def _extend(trainer: Trainer, learner: Learner, more: Budget) -> None:
    config, scheme = trainer.config, trainer.scheme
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
    if learner.config != before:  # value iteration has lifted its cap
        settings |= dotted(agent=learner.config)
    trainer.config = config.model_copy(update={"budget": budget, "settings": settings})

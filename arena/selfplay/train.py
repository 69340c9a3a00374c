"""Starting a run, and the steps that all runs share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.agents.algorithms.value_iteration import ValueIteration
from arena.agents.loading import POLICIES, Entrant, load
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.registry import Learner
from arena.core.errors import ArenaError, notify
from arena.core.policy import Policy, at_home
from arena.core.spec import GameSpec
from arena.core.storage.files import PathLike
from arena.core.system.executor import Executor, InProcess, check_executor
from arena.core.system.generators import holding_globals, restoring_globals, seeded_globals
from arena.core.system.threads import torch_threads
from arena.games.catalog import current_versions, find_game
from arena.games.game import Game
from arena.selfplay import loop
from arena.selfplay.budget import Budget
from arena.selfplay.choices import given_settings
from arena.selfplay.config import ITERATIONS, Opponent
from arena.selfplay.context import TrainContext
from arena.selfplay.output.folder import CHECKPOINT, RunFolder
from arena.selfplay.output.metrics import Row
from arena.selfplay.plan import RunPlan, plan_run
from arena.selfplay.trainer import Trainer, needs_globals

_APART = "selfplay.apart"


@dataclass(frozen=True)
class Run:
    policy: Policy
    """The trained agent, as saved in the folder."""
    path: Path
    metrics: list[Row]
    """The rows of `metrics.csv`."""
    reward: Any = None
    """The `RewardFunction` that it learned from demonstrations, if any."""
    counts: str = "games"
    """What the column `games` counts."""


@torch_threads(0)  # from here on, no other thread has a say in their number
def train(
    game: str | Game,
    agent: str | Learner | None = None,
    *,
    selfplay: str | None = None,
    opponent: Entrant | Sequence[Entrant] = (),
    games: int | None = None,
    steps: int | None = None,
    time: str | float | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "cpu",
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Run:
    """Train by self-play, or against `opponent`, in a new run folder."""
    with holding_globals():  # making a game may play it for a moment
        found, settings = find_game(game), given_settings(settings)
    RunFolder.check_out(out)
    if executor and selfplay == "psro":
        settings = {_APART: True, **settings}
    budget = Budget.given(games, steps, time)
    plan = plan_run(found, agent, selfplay, opponent, budget, seed, settings, device, workers)
    with opened(plan, device, executor) as trainer:
        folder = RunFolder.unused(found.spec.name) if out is None else RunFolder(out)
        with folder.locked():
            begin(trainer, plan.opponents, folder, plan.learner is agent)
            return finish(trainer, folder, progress)


@contextmanager
def opened(plan: RunPlan, device: str, executor: Executor | None = None) -> Iterator[Trainer]:
    config, game, learner, opponents, scheme = plan
    check_executor(executor)
    if executor and not config.settings.get(_APART):
        raise ArenaError(
            f"Within a run, an executor can spread only PSRO with {_APART}=true. Leave it out, or "
            "spread whole runs with `arena run`."
        )
    if config.settings.get(_APART):
        executor = executor or InProcess()
    with ExitStack() as stack:
        shares = needs_globals(config, game.spec, learner)
        if shares:
            stack.enter_context(restoring_globals())
        with seeded_globals(config.seed) if shares else nullcontext():
            env = stack.enter_context(config.open_tables(game, config.train.tables))
        context = TrainContext(game, config.train, device, env, executor, config.seed)
        with closing(Trainer(config, context, learner, opponents, scheme)) as trainer:
            yield trainer


def begin(
    trainer: Trainer, opponents: Sequence[Policy], folder: RunFolder, learned: bool = False
) -> None:
    """In a locked folder. A learner that may have `learned` cannot be rebuilt from its seed."""
    with folder.starting(trainer.config), trainer.seeded():
        for index, policy in enumerate(map(at_home, opponents)):
            if isinstance(policy, StoredPolicy):
                policy.save(folder.opponent(index))
        trainer.scheme.keep_inputs(folder)
        if learned:
            loop.write_checkpoint(trainer, folder)


def take_up(trainer: Trainer, folder: RunFolder, device: str) -> None:
    """Go back to the checkpoint of a locked folder."""
    config = trainer.config
    if state := folder.read_checkpoint():
        with CHECKPOINT.parsing(folder.checkpoint):
            trained_on, fixed = GameSpec.from_stored(state["game"]), state["config"]
        trainer.spec.check_fits(trained_on, f"The run {folder.path}")
        now = config.defining()
        if ITERATIONS not in fixed or isinstance(trainer.learner, ValueIteration):
            now[ITERATIONS] = fixed[ITERATIONS] = None  # a cap, or not recorded
        for key in fixed | now:
            if now.get(key) != fixed.get(key):
                raise ArenaError(
                    f"{folder.config} was changed: {key} is {now.get(key)!r}, and the run began "
                    f"with {fixed.get(key)!r}. Change it back, or train a new run."
                )
        with CHECKPOINT.parsing(folder.checkpoint), trainer.seeded():
            trainer.restore(state)
    if (config.versions, config.device) != (current_versions(config.game), device):
        notify(
            "This run began on other versions or another device, so it may not end bit for bit "
            "like one that never stopped."
        )
    folder.trim(trainer.games)


def finish(
    trainer: Trainer, folder: RunFolder, progress: bool, saved: Callable[[], None] = lambda: None
) -> Run:
    """`saved` is called after each checkpoint."""
    loop.run(trainer, folder, progress, saved)
    if remark := trainer.scheme.remark():
        notify(remark)
    with trainer.seeded():
        policy = trainer.agent()
    policy.name = str(folder.path)
    return Run(policy, folder.path, trainer.metrics, trainer.scheme.reward, trainer.scheme.counts)


def stored_opponents(folder: RunFolder, game: Game) -> list[Policy]:
    return [_opponent(folder, game, *each) for each in enumerate(folder.read_config().opponents)]


def _opponent(folder: RunFolder, game: Game, index: int, opponent: Opponent) -> Policy:
    if opponent.source == "registered" and opponent.name not in POLICIES.names():
        raise ArenaError(
            f"This run's opponent {opponent.name!r} is Python code, which a run folder cannot "
            f"hold. Supply it with arena.register('policy', {opponent.name!r}, ...) or --plugin."
        )
    policy = load(folder.opponent(index) if opponent.source == "copied" else opponent.name, game)
    policy.name = opponent.name
    return policy

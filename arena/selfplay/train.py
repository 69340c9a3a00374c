"""`arena.train`: plan a new run, and have a trainer carry it out."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from arena.agents.learner import Learner
from arena.agents.loading import Entrant
from arena.core.storage.files import PathLike
from arena.core.system.executor import Executor
from arena.core.system.generators import holding_globals
from arena.core.system.threads import torch_threads
from arena.games.catalog import find_game
from arena.games.game import Game
from arena.selfplay.budget import Budget
from arena.selfplay.config import checked_settings
from arena.selfplay.jobs import planned_with_executor
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.plan import plan_run
from arena.selfplay.trainer import Run, Trainer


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
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Run:
    """Train by self-play, or against `opponent`, in a new run folder.

    It uses at most `jobs` cores: by default all that this process may use. An `executor` can put
    it on a cluster instead. Under a budget in games or steps, neither changes the result.
    """
    with holding_globals():  # making a game may play it for a moment
        found, settings = find_game(game), checked_settings(settings)
    RunFolder.check_out(out)
    budget = Budget.given(games, steps, time)
    choices = agent, selfplay, opponent, budget, seed, settings, device, workers
    planned = planned_with_executor(lambda n: plan_run(found, *choices, jobs=n), jobs, executor)
    with planned as (plan, chosen), closing(Trainer(plan, chosen)) as trainer:
        folder = RunFolder.unused(found.spec.name) if out is None else RunFolder(out)
        with folder.locked():
            trainer.start(folder, pretrained=not isinstance(agent, str | None))
            return trainer.run(folder, progress)

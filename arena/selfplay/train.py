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
from arena.selfplay.run import Run
from arena.selfplay.trainer import Trainer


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
    """Train an agent by self-play, or against fixed opponents, in a new run folder.

    Give at most one budget; by default the game has its own. On Ctrl-C, SIGTERM or SIGHUP the run
    is saved, and `KeyboardInterrupt` is raised.

    Args:
        game: A name with any options, such as `"leduc(players=3)"`, or a game object.
        agent: A learner's name from `arena agents`, or a learner object. By default one is chosen
            for the game.
        selfplay: The scheme: `"mirror"`, which is the default, `"league"` or `"psro"`.
        opponent: In place of self-play, an entrant or a list of them.
        games: A budget in games.
        steps: A budget in moves, of all seats together.
        time: A budget in seconds, or such as `"10m"`.
        seed: It fixes the deals, the first weights and every random choice.
        out: The run folder. By default `runs/GAME`, then `runs/GAME-2`, and so on.
        settings: By their keys in `arena agents`, such as `{"agent.hidden": [128, 128]}`.
        device: For the networks: `"cpu"`, `"cuda"`, `"cuda:N"` or `"mps"`.
        workers: Subprocesses that run the tables. By default as many as pay off.
        jobs: The most cores to use; by default all. Under a budget in games or steps, that does not
            change the result.
        executor: In place of `jobs`, one from `arena.executor`, such as a Ray cluster.
        progress: Whether to report on standard error.

    Example:
        >>> run = arena.train("kuhn", games=20_000, progress=False)
        >>> run.metrics[-1]["exploitability"] < 0.4
        True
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

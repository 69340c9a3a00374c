"""Starting a run that learns from demonstrations."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

from arena.core.errors import ArenaError
from arena.core.storage.files import PathLike
from arena.core.system.threads import torch_threads
from arena.games.catalog import find_game
from arena.games.game import Game
from arena.irl.loading import load_demonstrations
from arena.irl.plan import plan_imitation
from arena.selfplay.budget import Budget
from arena.selfplay.config import checked_settings
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.run import Run
from arena.selfplay.trainer import Trainer


@torch_threads(0)  # from here on, no other thread has a say in their number
def imitate(
    game: str | Game,
    demonstrations: Any,
    method: str | None = None,
    *,
    agent: str | None = None,
    demos: int | None = None,
    iterations: int | None = None,
    time: str | float | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "cpu",
    workers: int | None = None,
    progress: bool = True,
) -> Run:
    """Learn a reward from demonstrations and train an agent on it, in a new run folder.

    Args:
        game: A name or a game object.
        demonstrations: A file, plain lists, or what `arena.record` returns.
        method: `"max-causal-entropy"`, `"max-entropy"`, `"apprenticeship"` or `"cloning"`. By
            default the first that suits the game.
        agent: The learner that finds a policy for each reward. By default `value-iteration` with a
            world model, and else the game's own.
        demos: Use only the first so many games.
        iterations: A budget in iterations. By default the method's own.
        time: A budget in seconds, or such as `"10m"`. With both, the first to end counts.
        seed: It fixes every random choice.
        out: The run folder. By default `runs/GAME`, then `runs/GAME-2`, and so on.
        settings: `irl.*`, `agent.*` and `train.*` keys, from `arena agents`.
        device: For the networks: `"cpu"`, `"cuda"`, `"cuda:N"` or `"mps"`.
        workers: Subprocesses that run the tables. By default as many as pay off.
        progress: Whether to report on standard error.

    Example:
        >>> demos = arena.record("kuhn", "rule", games=100)
        >>> run = arena.imitate("kuhn", demos, "cloning", iterations=2, progress=False)
    """
    found, given = find_game(game), dict(checked_settings(settings))
    RunFolder.check_out(out, imitates=True)
    for key, count in ("demos", demos), ("iterations", iterations):
        if count == 0:
            raise ArenaError(f"{key} must be at least 1. Leave it out for the default.")
        if count is not None and given.setdefault(f"irl.{key}", count) != count:
            raise ArenaError(f"{key} and irl.{key} are the same setting. Give one of them.")
    loaded, budget = load_demonstrations(demonstrations, found), Budget.given(None, None, time)
    plan = plan_imitation(found, loaded, method, agent, budget, seed, given, device, workers)
    with closing(Trainer(plan)) as trainer:
        folder = RunFolder.unused(found.spec.name) if out is None else RunFolder(out)
        with folder.locked():
            trainer.start(folder)
            return trainer.run(folder, progress)

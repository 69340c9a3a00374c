"""Doing a list of runs: starting the new ones, resuming the unfinished, and leaving the rest."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena.agents.agent_file import StoredPolicy, read_agent
from arena.core.errors import ArenaError, Unavailable
from arena.core.executor import Executor, Task
from arena.core.files import PathLike, check_folder, user_path
from arena.core.policy import Policy
from arena.experiments.executors.choice import given_or_local
from arena.experiments.files.batch_file import read_batch
from arena.experiments.files.keys import BUDGETS
from arena.experiments.plans import Plan, Planner
from arena.experiments.results import (
    RECIPE,
    SEED_PREFIX,
    Result,
    games_to_test,
    read_recipe,
    read_result,
    tested,
)
from arena.irl import setup as imitation
from arena.resuming import stored_setup
from arena.selfplay import runs
from arena.selfplay.config import RunConfig
from arena.selfplay.folder import RunFolder
from arena.selfplay.metrics import Row, read_table
from arena.selfplay.setup import Setup, rebuilt_learner
from arena.tournament.entries import play_hash

_TROUBLE = ("changed", "failed")
_PENDING = ("new", "unfinished")
_HARMLESS = ("train.checkpoint_seconds", "train.worker_timeout", "train.tensorboard")


@dataclass(frozen=True)
class Outcome:
    name: str
    path: str
    game: str
    agent: str
    budget: str
    seed: int
    status: str
    """`done`, `skipped`, `changed` or `failed`; or in a dry run, `new` or `unfinished`."""
    message: str = ""
    result: Result | None = None


@dataclass(frozen=True)
class Batch:
    path: str
    runs: list[Outcome]


def run_batch(
    batch: PathLike | Sequence[Mapping[str, Any]],
    out: PathLike | None = None,
    *,
    executor: Executor | None = None,
    dry_run: bool = False,
    progress: bool = True,
) -> Batch:
    """A file of runs, or a list of dicts with the same keys."""
    plans, folder = Planner().batch(read_batch(batch)), folder_for(batch, out)
    if dry_run:
        return Batch(str(folder), [_standing(plan, folder / plan.name) for plan in plans])
    with given_or_local(executor) as chosen:
        return Batch(str(folder), carry_out(plans, folder, chosen, progress))


def folder_for(source: object, out: PathLike | None) -> Path:
    if out is None and not isinstance(source, str | os.PathLike):
        raise ArenaError("Without a file to name the folder after, give one: out='runs/batch'.")
    folder = Path("runs", Path(source).stem) if out is None else user_path(out)  # type: ignore[arg-type]
    check_folder(folder)
    return folder


def carry_out(
    plans: Sequence[Plan], out: Path, executor: Executor, progress: bool, patient: bool = True
) -> list[Outcome]:
    """Unless `patient`, a failure that is no fault of its run is raised."""
    outcomes = [_standing(plan, out / plan.name) for plan in plans]
    pending = [at for at, outcome in enumerate(outcomes) if outcome.status in _PENDING]
    if not pending:
        return outcomes
    alone = min(executor.jobs, len(pending)) == 1
    tasks = [
        Task(_work, (plan, alone), out / plan.name, plan.config.device != "cpu")
        for plan in (plans[at] for at in pending)
    ]
    for count, (place, result) in enumerate(executor.results(tasks), 1):
        at = pending[place]
        if isinstance(result, Unavailable) and not patient:
            raise result
        if isinstance(result, ArenaError):
            outcomes[at] = replace(outcomes[at], status="failed", message=str(result))
        else:
            outcomes[at] = replace(outcomes[at], status="done", result=result)
        if progress:
            said = outcomes[at].message or f"{result.measure} {result.score:.4g}"
            print(f"{count} of {len(tasks)}  {plans[at].name}: {said}", file=sys.stderr)
    return outcomes


def _standing(plan: Plan, path: Path) -> Outcome:
    config = plan.config
    facts = (
        plan.name,
        str(path),
        config.game,
        config.irl or config.agent,
        config.spending,
        config.seed,
    )
    remedy = "It is left as it is. Give the run another name, or remove its folder."
    if "/" in plan.name and os.path.lexists(RunFolder(path.parent).config):
        return Outcome(*facts, "changed", f"{path.parent} is one run, without seeds. {remedy}")
    if not os.path.lexists(path):
        return Outcome(*facts, "new")
    folder = RunFolder(path)
    try:
        if not os.path.lexists(folder.config):
            if any(path.glob(f"{SEED_PREFIX}*/{folder.config.name}")):
                return Outcome(*facts, "changed", f"{path} was trained with seeds. {remedy}")
            folder.check_free(bool(config.irl))
            return Outcome(*facts, "new")
        stored = folder.read_config()
        if changes := _changes(plan, stored, folder):
            return Outcome(*facts, "changed", f"{path} was trained with {changes}. {remedy}")
        metrics = read_table(folder.metrics) if folder.result.exists() else []
        result = read_result(folder, metrics)
    except ArenaError as error:
        return Outcome(*facts, "failed", str(error))
    asked = games_to_test(stored, plan.test_games), plan.solved
    if result and (result.test_games, result.threshold) == asked:
        return Outcome(*facts, "skipped", result=result)
    return Outcome(*facts, "unfinished")


def _changes(plan: Plan, stored: RunConfig, folder: RunFolder) -> str:
    """The same words are the same run, even where a later release has other defaults."""
    for at, opponent in enumerate(plan.opponents):
        copy = folder.opponent(at)
        if copy.exists() and play_hash(read_agent(copy)) != play_hash(opponent):
            return f"another opponent than {opponent.name} is now"
    same_count = stored.settings.get("irl.demos") == plan.config.settings.get("irl.demos")
    if same_count and stored.demonstrations != plan.config.demonstrations:
        return "other demonstrations"
    extended = stored.budget != plan.config.budget and plan.recipe.keys() & BUDGETS
    if read_recipe(folder) == plan.recipe and not extended:
        return ""
    before, now = (
        {
            **{
                key: getattr(config, key)
                for key in ("game", "agent", "selfplay", "irl", "seed", "budget")
            },
            "opponent": [opponent.name for opponent in config.opponents],
            **{key: value for key, value in config.settings.items() if key not in _HARMLESS},
        }
        for config in (stored, plan.config)
    )
    if "train.threads" not in plan.recipe:  # which follows the machine
        del now["train.threads"]
    differing = [key for key in now if before.get(key, now[key]) != now[key]]
    typed = [key for key in differing if key in plan.recipe or "." not in key]
    return "; ".join(f"{key} {before[key]}, not {now[key]}" for key in (typed or differing)[:3])


def _work(path: Path, keep: Callable[[], None], plan: Plan, alone: bool) -> Result:
    folder, game = RunFolder(path), plan.game
    with folder.locked():
        standing = _standing(plan, path)  # another command may have been here meanwhile
        if standing.result:
            return standing.result
        if standing.status in _TROUBLE:
            raise ArenaError(standing.message)
        is_new, workers = standing.status == "new", plan.config.workers
        if workers is None and not alone and getattr(game, "gains_from_workers", False):
            workers = 0  # the jobs have the cores, and workers change no result
        config = plan.config if is_new else folder.read_config()
        settings = config.settings | {key: plan.config.settings[key] for key in _HARMLESS}
        config = config.model_copy(update={"workers": workers, "settings": settings})
        policy, metrics = _tested_before(folder) or _trained(folder, plan, config, is_new, keep)
        games = games_to_test(config, plan.test_games)
        test = tested(policy, config, game, plan.opponents, games)
        result = Result.of(config, metrics, test, games, plan.solved)
        result.write(folder)
    return result


def _tested_before(folder: RunFolder) -> tuple[Policy, list[Row]] | None:
    """The agent and metrics of a run that has not gone on since its test."""
    with suppress(ArenaError):  # what cannot be read, resuming writes again
        metrics = read_table(folder.metrics)
        result = read_result(folder, metrics)
        if result and isinstance(agent := read_agent(folder.agent), StoredPolicy):
            saved_at = agent.origin.get("run", {}).get("steps")
            return (agent, metrics) if saved_at == result.steps else None
    return None


def _trained(
    folder: RunFolder, plan: Plan, config: RunConfig, is_new: bool, keep: Callable[[], None]
) -> tuple[Policy, list[Row]]:
    game, device = plan.game, plan.config.device
    if not is_new:
        setup = stored_setup(folder, config, game, device)
    elif plan.demonstrations:
        setup = imitation.rebuilt(config, game, plan.demonstrations, device)
    else:
        setup = Setup(config, game, rebuilt_learner(config, game, device), plan.opponents)
    with runs.opened(setup, device) as training:
        if is_new:
            RECIPE.write_json(folder.recipe, {"run": plan.recipe})
            runs.begin(training, setup.opponents, folder)
        else:
            runs.take_up(training, folder, device)
        run = runs.finish(training, folder, False, keep)
    keep()
    return run.policy, run.metrics

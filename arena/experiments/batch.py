"""Doing a list of runs: starting the new ones, resuming the unfinished, and leaving the rest."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from arena.agents.networks.devices import deterministic
from arena.agents.policies.agent_file import StoredPolicy, read_agent
from arena.core.display import Displayed, Rows
from arena.core.errors import ArenaError, Unavailable, notify
from arena.core.policy import Policy
from arena.core.storage.files import PathLike, check_folder, user_path
from arena.core.system.console import say
from arena.core.system.executor import Executor, Task
from arena.core.system.generators import seeded_globals
from arena.executors.choice import given_or_local
from arena.experiments.batch_files.batch_file import read_batch
from arena.experiments.batch_files.keys import BUDGETS
from arena.experiments.inputs import (
    game_by_content,
    stored_rules_version,
    stored_weights_digest,
    weights_digest,
)
from arena.experiments.planner import BatchPlanner, BatchRun
from arena.experiments.results import (
    RECIPE,
    RESULT,
    SEED_PREFIX,
    Result,
    final_scores,
    games_to_test,
    read_recipe,
    read_result,
)
from arena.games.game import extras_of
from arena.irl.plan import imitation_from_config
from arena.resuming import stored_plan
from arena.selfplay import fingerprints
from arena.selfplay.config import RunConfig
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.output.metrics import Row, read_table
from arena.selfplay.plan import plan_from_config
from arena.selfplay.trainer import Trainer

_PENDING = ("new", "unfinished")
_HARMLESS = ("train.checkpoint_seconds", "train.worker_timeout", "train.tensorboard")


@dataclass(frozen=True)
class RunOutcome:
    """How one run of a batch ended."""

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


@dataclass(frozen=True, repr=False)
class Batch(Displayed):
    """What `arena.run_batch` gives: the batch's folder, and its runs in the file's order."""

    path: str
    runs: list[RunOutcome]

    def _headline(self) -> str:
        counts = Counter(run.status for run in self.runs)
        return ", ".join([self.path, *(f"{count:,} {status}" for status, count in counts.items())])

    def _rows(self) -> Rows:
        return [vars(run) | {"score": run.result and run.result.score} for run in self.runs]


def run_batch(
    batch: PathLike | Sequence[Mapping[str, Any]],
    out: PathLike | None = None,
    *,
    executor: Executor | None = None,
    dry_run: bool = False,
    progress: bool = True,
) -> Batch:
    """Train and test many runs. Finished ones are skipped, and a failed one raises nothing.

    Args:
        batch: A CSV, JSON or YAML file of runs, or a list of dicts with the same keys.
        out: Their folder. By default `runs/NAME`, after the file.
        executor: One from `arena.executor`, for several runs at once.
        dry_run: Only check the runs, and say which are new.
        progress: Whether to report on standard error.

    Example:
        >>> runs = [{"game": "kuhn", "agent": "ppo", "seeds": 2}]
        >>> [run.status for run in arena.run_batch(runs, "batch", dry_run=True).runs]
        ['new', 'new']
    """
    runs, folder = BatchPlanner().batch(read_batch(batch)), folder_for(batch, out)
    if dry_run:
        return Batch(str(folder), [_status(run, folder / run.name) for run in runs])
    with given_or_local(executor) as chosen:
        return Batch(str(folder), run_all(runs, folder, chosen, progress))


def folder_for(source: object, out: PathLike | None) -> Path:
    if out is None and not isinstance(source, str | os.PathLike):
        raise ArenaError("Without a file to name the folder after, give one: out='runs/batch'.")
    folder = Path("runs", Path(source).stem) if out is None else user_path(out)  # type: ignore[arg-type]
    check_folder(folder)
    return folder


def run_all(
    runs: Sequence[BatchRun], out: Path, executor: Executor, progress: bool, keep_going: bool = True
) -> list[RunOutcome]:
    """Without `keep_going`, a busy folder or a full disk raises instead of failing one run."""
    outcomes = [_status(run, out / run.name) for run in runs]
    pending = [at for at, outcome in enumerate(outcomes) if outcome.status in _PENDING]
    if not pending:
        return outcomes
    alone = min(executor.jobs, len(pending)) == 1
    tasks = [
        Task(_train_and_test, (run, alone), out / run.name, run.config.device.startswith("cuda"))
        for run in (runs[at] for at in pending)
    ]
    busy = []
    for count, (place, result) in enumerate(executor.results(tasks), 1):
        at = pending[place]
        if isinstance(result, Unavailable):
            if not keep_going:
                raise result
            busy.append(at)
        if isinstance(result, ArenaError):
            outcomes[at] = replace(outcomes[at], status="failed", message=str(result))
        else:
            outcomes[at] = replace(outcomes[at], status="done", result=result)
        if progress:
            said = outcomes[at].message or f"{result.measure} {result.score:.4g}"
            say(f"{count} of {len(tasks)}  {runs[at].name}: {said}")
    for at in busy:  # another command may have finished it meanwhile
        if (later := _status(runs[at], out / runs[at].name)).result:
            outcomes[at] = later
    return outcomes


def _status(run: BatchRun, path: Path) -> RunOutcome:
    config, agent = run.config, run.config.irl or run.config.agent
    identity = run.name, str(path), config.game, agent, config.budget_text, config.seed
    remedy = "It is left as it is. Give the run another name, or remove its folder."
    if "/" in run.name and os.path.lexists(RunFolder(path.parent).config):
        message = f"{path.parent} is one run, without seeds. {remedy}"
        return RunOutcome(*identity, "changed", message)
    if not os.path.lexists(path):
        return RunOutcome(*identity, "new")
    folder = RunFolder(path)
    try:
        if not os.path.lexists(folder.config):
            if any(path.glob(f"{SEED_PREFIX}*/{folder.config.name}")):
                return RunOutcome(*identity, "changed", f"{path} was trained with seeds. {remedy}")
            folder.check_free(bool(config.irl))
            return RunOutcome(*identity, "new")
        stored = folder.read_config()
        if changes := _changes(run, stored, folder):
            return RunOutcome(*identity, "changed", f"{path} was trained with {changes}. {remedy}")
        metrics = read_table(folder.metrics) if folder.result.exists() else []
        result = read_result(folder, metrics)
    except ArenaError as error:
        return RunOutcome(*identity, "failed", str(error))
    asked = games_to_test(stored, run.test_games), run.solved
    if result and (result.test_games, result.threshold) == asked:
        return RunOutcome(*identity, "skipped", result=result)
    return RunOutcome(*identity, "unfinished")


def _changes(run: BatchRun, stored: RunConfig, folder: RunFolder) -> str:
    """How the stored run differs. The same recipe is the same run, also under new defaults."""
    if stale := _edits(run, stored, folder):
        return stale
    same_count = stored.settings.get("irl.demos") == run.config.settings.get("irl.demos")
    if same_count and stored.demonstrations != run.config.demonstrations:
        return "other demonstrations"
    extended = stored.budget != run.config.budget and run.recipe.keys() & BUDGETS
    # Within one release, only an edit of the user's game or learner changes a default.
    same_release = stored.versions.get("arena") == run.config.versions.get("arena")
    own_defaults = same_release and fingerprints.has_users_code(stored)
    if read_recipe(folder) == run.recipe and not (extended or own_defaults):
        return ""
    before, now = (
        {
            **{key: getattr(config, key) for key in ("agent", "selfplay", "irl", "seed", "budget")},
            "game": game_by_content(config.game),
            "opponent": [  # the weights of a copied one were compared above
                "a trained agent" if each.source == "copied" else each.name
                for each in config.opponents
            ],
            **{key: value for key, value in config.settings.items() if key not in _HARMLESS},
        }
        for config in (stored, run.config)
    )
    if "train.threads" not in run.recipe:  # which follows the machine
        del now["train.threads"]
    differing = [key for key in now if before.get(key, now[key]) != now[key]]
    typed = [key for key in differing if key in run.recipe or "." not in key]
    return "; ".join(f"{key} {before[key]}, not {now[key]}" for key in (typed or differing)[:3])


def _edits(run: BatchRun, stored: RunConfig, folder: RunFolder) -> str:
    """What has changed behind names that are the same."""
    for at, opponent in enumerate(run.opponents):
        copy = folder.opponent(at)
        if copy.exists() and stored_weights_digest(copy) != weights_digest(opponent):
            return f"another opponent than {opponent.name} is now"
    same_game = game_by_content(stored.game) == game_by_content(run.config.game)
    if stored.agent != run.config.agent or not same_game:
        return ""  # `_changes` reports that by name
    if not (folder.checkpoint.exists() or folder.agent.exists()):
        return ""  # it starts again, as after a bug that has since been mended
    if fingerprints.was_edited(stored):
        return "code that was edited between two resumes"
    if subjects := fingerprints.edited(stored, run.config):
        return f"other code of {subjects} than there is now"
    if fingerprints.is_unknown(stored, run.config):
        notify(
            "Some runs here are too old to have recorded your code, so an edit of it since then "
            "cannot be seen. If there was one, remove their folders."
        )
    rules, now = stored_rules_version(folder), run.game.spec.rules_version
    return "" if rules in (None, now) else f"version {rules} of the game's rules, not {now}"


def _train_and_test(path: Path, keep: Callable[[], None], run: BatchRun, alone: bool) -> Result:
    folder, game = RunFolder(path), run.game
    with folder.locked():
        found = _status(run, path)  # another command may have been here meanwhile
        if found.result:
            return found.result
        if found.status not in _PENDING:
            raise ArenaError(found.message)
        is_new, workers = found.status == "new", run.config.workers
        if workers is None and not alone and extras_of(game).gains_from_workers:
            workers = 0  # the jobs have the cores, and workers change no result
        config = run.config if is_new else folder.read_config()
        if fingerprints.edited(config, run.config):  # only a run without a checkpoint gets here
            config = fingerprints.after_edit(config, run.config, trained=False)
            folder.write_config(config)
        settings = config.settings | {key: run.config.settings[key] for key in _HARMLESS}
        config = config.model_copy(update={"workers": workers, "settings": settings})
        policy, metrics = _tested_before(folder) or _trained(folder, run, config, is_new, keep)
        games = games_to_test(config, run.test_games)
        draws = fingerprints.has_users_code(config)
        with seeded_globals(config.seed) if draws else nullcontext(), deterministic(config.device):
            test = final_scores(policy, config, game, run.opponents, games)
        result = Result.of(config, metrics, test, games, run.solved)
        RESULT.write_json(folder.result, asdict(result))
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
    folder: RunFolder, run: BatchRun, config: RunConfig, is_new: bool, keep: Callable[[], None]
) -> tuple[Policy, list[Row]]:
    game, device = run.game, run.config.device
    if not is_new:
        plan = stored_plan(folder, config, game, device)
    elif run.demonstrations:
        plan = imitation_from_config(config, game, run.demonstrations, device)
    else:
        plan = plan_from_config(config, game, run.opponents, device)
    with closing(Trainer(plan)) as trainer:
        if is_new:
            RECIPE.write_json(folder.recipe, {"run": run.recipe})
            trainer.start(folder)
        else:
            trainer.load_checkpoint(folder)
        trained = trainer.run(folder, False, keep)
    keep()
    return trained.policy, trained.metrics

"""A search, from its file to its winner."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import optuna

from arena.core.errors import ArenaError
from arena.core.storage.files import PathLike, locked, write_text
from arena.core.storage.sheets import sheet
from arena.core.streams import MAX_SEED
from arena.core.system.console import say
from arena.core.system.executor import Executor
from arena.executors.choice import given_or_local
from arena.experiments import batch
from arena.experiments.batch_files.batch_file import write_batch
from arena.experiments.batch_files.values import as_cell
from arena.experiments.planner import BatchPlanner
from arena.experiments.search import database
from arena.experiments.search.changes import check_unchanged
from arena.experiments.search.config import SearchConfig, read_search
from arena.experiments.search.findings import FINDINGS, FRESH, SEARCH, Retest, Search, Trial
from arena.experiments.search.objectives import OBJECTIVES, SeedRun, gain
from arena.experiments.search.rounds import RunAll, changes_of, folder_of, run_round, seed_runs_of

_WINNER, _TABLE = "best.yaml", "trials.csv"
_STATES = {"COMPLETE": "done", "PRUNED": "pruned", "FAIL": "failed"}
_RUNS_A_JOB = 16  # in a round, where no trial depends on the earlier ones


def search(
    file: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    executor: Executor | None = None,
    progress: bool = True,
) -> Search:
    """Search for good settings, and test the best on fresh seeds. Called again, it goes on.

    Args:
        file: A search's file, or a dict with the same keys.
        out: Its folder. By default `runs/NAME`, after the file.
        executor: One from `arena.executor`, for several trials at once.
        progress: Whether to report on standard error.

    Example:
        >>> space = {"agent.variant": ["vanilla", "plus"]}
        >>> keys = {"game": "kuhn", "agent": "cfr", "games": 20, "method": "grid", "space": space}
        >>> arena.search(keys, "search", progress=False).best.settings
        {'agent.variant': 'plus'}
    """
    config, folder = read_search(file, BatchPlanner()), batch.folder_for(file, out)
    with locked(folder, f"Another search is working in {folder}. Wait for it."):
        if not (folder / database.FILE_NAME).exists():
            _begin(folder, config)
        with (
            database.opened(folder / database.FILE_NAME) as (study, began),
            given_or_local(executor) as chosen,
        ):
            check_unchanged(folder, study, began, config)
            run_all = partial(
                batch.run_all, out=folder, executor=chosen, progress=False, keep_going=False
            )
            _run_trials(config, study, run_all, chosen.jobs, folder, progress)
            found = _conclude(config, study, run_all, folder)
        SEARCH.write_json(folder / FINDINGS, asdict(found))
    return found


def _begin(folder: Path, config: SearchConfig) -> None:
    for name in () if (folder / folder_of(0)).is_dir() else (FINDINGS, _WINNER, _TABLE):
        if os.path.lexists(folder / name):
            raise ArenaError(f"{folder / name} is in the way. Search in another folder.")
    database.create(folder / database.FILE_NAME, config.defining(), config.minimises)


def _run_trials(
    config: SearchConfig,
    study: optuna.Study,
    run_all: RunAll,
    jobs: int,
    folder: Path,
    progress: bool,
) -> None:
    """The file holds finished trials only. A round that was cut short is proposed again."""
    options, kept = config.options, study.get_trials(deepcopy=False)
    learns = options.method == "tpe" or options.prune
    size = options.together if learns else math.ceil(_RUNS_A_JOB * jobs / len(config.seeds))
    while len(kept) < config.trials:
        first = len(kept) - len(kept) % size
        played = run_round(config, kept[:first], min(size, config.trials - first), run_all)
        for trial in played[len(kept) - first :]:
            study.add_trial(trial)
            if progress:
                ended = _trial(config, trial)
                value = "unsolved" if ended.value is None else f"{ended.value:.4g}"
                say(f"Trial {ended.number} {ended.status}: {ended.message or value}")
        kept = study.get_trials(deepcopy=False)
        _write_table(folder / _TABLE, config, [_trial(config, each) for each in kept])


def _conclude(config: SearchConfig, study: optuna.Study, run_all: RunAll, folder: Path) -> Search:
    options = config.options
    trials = [_trial(config, each) for each in study.get_trials(deepcopy=False)]
    _write_table(folder / _TABLE, config, trials)
    scored = [trial for trial in trials if trial.status == "done" and trial.value is not None]
    if not scored:
        cause = next((each.message for each in trials if each.message), "None solved the game.")
        raise ArenaError(f"No trial has a value; see {folder / _TABLE}. {cause}")
    best = (min if config.minimises else max)(scored, key=lambda trial: trial.value or 0.0)
    seeds = [(max(config.seeds) + 1 + at) % MAX_SEED for at in range(options.fresh_seeds)]
    write_batch(folder / _WINNER, [{"name": "best"} | config.recipe(best.settings, seeds).values])
    runs = config.runs(best.settings, seeds, f"{FRESH}/{best.number:04}")
    outcomes = run_all(runs + config.runs({}, seeds, f"{FRESH}/start"))
    winner, ours = _retest(config, outcomes[: len(runs)])
    start, theirs = _retest(config, outcomes[len(runs) :])
    return Search(
        *(str(folder), options.method, options.objective, config.minimises, trials, best, seeds),
        *(winner, start, database.importance(study, options.method)),
        gain(options.objective, config.minimises, ours, theirs),
    )


def _retest(config: SearchConfig, outcomes: list[batch.RunOutcome]) -> tuple[Retest, list[SeedRun]]:
    try:
        seed_runs = seed_runs_of(outcomes)
    except ArenaError as error:
        return Retest(None, [], str(error)), []
    value = OBJECTIVES[config.options.objective](seed_runs)
    return Retest(_finite(value), [each.result.score for each in seed_runs], ""), seed_runs


def _trial(config: SearchConfig, trial: optuna.trial.FrozenTrial) -> Trial:
    return Trial(
        trial.number,
        _STATES[trial.state.name],
        _finite(trial.value),
        trial.user_attrs["seeds"],
        changes_of(config, trial.params),
        trial.user_attrs.get("message", ""),
    )


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def _write_table(path: Path, config: SearchConfig, trials: list[Trial]) -> None:
    rows = (
        asdict(trial) | {key: as_cell(key, value) for key, value in trial.settings.items()}
        for trial in trials
    )
    write_text(path, sheet(["number", "status", "value", "seeds", *config.space, "message"], rows))

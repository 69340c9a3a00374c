"""A search, from its file to its winner."""

import math
import os
from collections.abc import Callable, Mapping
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
from arena.experiments import batch
from arena.experiments.executors.choice import given_or_local
from arena.experiments.files.batch_file import write_batch
from arena.experiments.files.values import as_cell
from arena.experiments.plans import Plan, Planner
from arena.experiments.search import ledger
from arena.experiments.search.brief import Brief, read_brief
from arena.experiments.search.changes import check_unchanged
from arena.experiments.search.findings import FINDINGS, FRESH, SEARCH, Check, Search, Trial
from arena.experiments.search.objectives import OBJECTIVES, Repeat, gain
from arena.experiments.search.rounds import changes_of, folder_of, play_round, repeats_of

_WINNER, _TABLE = "best.yaml", "trials.csv"
_STATES = {"COMPLETE": "done", "PRUNED": "pruned", "FAIL": "failed"}
_RUNS_A_JOB = 16  # in a round whose size changes nothing
CarryOut = Callable[[list[Plan]], list[batch.Outcome]]


def search(
    file: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    executor: Executor | None = None,
    progress: bool = True,
) -> Search:
    """A search's file, or a dict with the same keys. Called again, it goes on."""
    planner = Planner()
    brief, folder = read_brief(file, planner), batch.folder_for(file, out)
    with locked(folder, f"Another search is working in {folder}. Wait for it."):
        if not (folder / ledger.FILE_NAME).exists():
            _begin(folder, brief)
        with (
            ledger.opened(folder / ledger.FILE_NAME) as (study, began),
            given_or_local(executor) as chosen,
        ):
            check_unchanged(folder, study, began, brief)
            carry_out = partial(
                batch.carry_out, out=folder, executor=chosen, progress=False, patient=False
            )
            _run_trials(brief, study, planner, carry_out, chosen.jobs, folder, progress)
            found = _conclude(brief, study, planner, carry_out, folder)
        SEARCH.write_json(folder / FINDINGS, asdict(found))
    return found


def _begin(folder: Path, brief: Brief) -> None:
    for name in () if (folder / folder_of(0)).is_dir() else (FINDINGS, _WINNER, _TABLE):
        if os.path.lexists(folder / name):
            raise ArenaError(f"{folder / name} is in the way. Search in another folder.")
    ledger.create(folder / ledger.FILE_NAME, brief.defining(), brief.minimises)


def _run_trials(
    brief: Brief,
    study: optuna.Study,
    planner: Planner,
    carry_out: CarryOut,
    jobs: int,
    folder: Path,
    progress: bool,
) -> None:
    """The file holds finished trials only. A round that was cut short is proposed again."""
    rules, kept = brief.rules, study.get_trials(deepcopy=False)
    learns = rules.method == "tpe" or rules.prune
    size = rules.together if learns else math.ceil(_RUNS_A_JOB * jobs / len(brief.seeds))
    while len(kept) < brief.trials:
        first = len(kept) - len(kept) % size
        played = play_round(
            brief, kept[:first], min(size, brief.trials - first), planner, carry_out
        )
        for trial in played[len(kept) - first :]:
            study.add_trial(trial)
            if progress:
                told = _trial(brief, trial)
                said = told.message or ("unsolved" if told.value is None else f"{told.value:.4g}")
                say(f"Trial {told.number} {told.status}: {said}")
        kept = study.get_trials(deepcopy=False)
        _write_table(folder / _TABLE, brief, [_trial(brief, each) for each in kept])


def _conclude(
    brief: Brief, study: optuna.Study, planner: Planner, carry_out: CarryOut, folder: Path
) -> Search:
    rules, trials = brief.rules, [_trial(brief, each) for each in study.get_trials(deepcopy=False)]
    _write_table(folder / _TABLE, brief, trials)
    scored = [trial for trial in trials if trial.status == "done" and trial.value is not None]
    if not scored:
        cause = next((each.message for each in trials if each.message), "None solved the game.")
        raise ArenaError(f"No trial has a value; see {folder / _TABLE}. {cause}")
    best = (min if brief.minimises else max)(scored, key=lambda trial: trial.value or 0.0)
    seeds = [(max(brief.seeds) + 1 + at) % MAX_SEED for at in range(rules.fresh_seeds)]
    recipe = brief.recipe(best.settings, seeds)
    write_batch(folder / _WINNER, [{"name": "best"} | recipe.values])
    plans = planner.runs(recipe, f"{FRESH}/{best.number:04}")
    outcomes = carry_out(plans + planner.runs(brief.recipe({}, seeds), f"{FRESH}/start"))
    winner, ours = _checked(brief, outcomes[: len(plans)])
    start, theirs = _checked(brief, outcomes[len(plans) :])
    return Search(
        *(str(folder), rules.method, rules.objective, brief.minimises, trials, best, seeds),
        *(winner, start, ledger.importance(study, rules.method)),
        gain(rules.objective, brief.minimises, ours, theirs),
    )


def _checked(brief: Brief, outcomes: list[batch.Outcome]) -> tuple[Check, list[Repeat]]:
    try:
        repeats = repeats_of(outcomes)
    except ArenaError as error:
        return Check(None, [], str(error)), []
    value = OBJECTIVES[brief.rules.objective](repeats)
    return Check(_finite(value), [each.result.score for each in repeats], ""), repeats


def _trial(brief: Brief, trial: optuna.trial.FrozenTrial) -> Trial:
    return Trial(
        trial.number,
        _STATES[trial.state.name],
        _finite(trial.value),
        trial.user_attrs["seeds"],
        changes_of(brief, trial.params),
        trial.user_attrs.get("message", ""),
    )


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def _write_table(path: Path, brief: Brief, trials: list[Trial]) -> None:
    rows = (
        asdict(trial) | {key: as_cell(key, value) for key, value in trial.settings.items()}
        for trial in trials
    )
    write_text(path, sheet(["number", "status", "value", "seeds", *brief.space, "message"], rows))

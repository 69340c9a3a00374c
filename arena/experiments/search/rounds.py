"""One round of trials. What it proposes and prunes depends on the earlier rounds alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from arena.core.errors import ArenaError
from arena.core.streams import subseed
from arena.experiments.batch import RunOutcome
from arena.experiments.planner import BatchRun
from arena.experiments.search.config import SearchConfig
from arena.experiments.search.objectives import OBJECTIVES, SeedRun
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.output.metrics import read_table

_RANDOM_AT_FIRST = 8  # trials, before TPE has anything to go on
_BEFORE_PRUNING = 4  # whole trials
RunAll = Callable[[list[BatchRun]], list[RunOutcome]]


@dataclass
class _RunningTrial:
    trial: optuna.Trial
    runs: list[BatchRun] = field(default_factory=list)
    seed_runs: list[SeedRun] = field(default_factory=list)
    state: TrialState = TrialState.COMPLETE

    def fail(self, reason: str) -> None:
        self.state = TrialState.FAIL
        self.trial.set_user_attr("message", reason)


def folder_of(number: int) -> str:
    return f"trials/{number:04}"


def changes_of(config: SearchConfig, parameters: dict[str, Any]) -> dict[str, Any]:
    """The keys that a trial sets."""
    space = config.space
    return {key: space[key].value(parameters[key]) for key in space if key in parameters}


def seed_runs_of(outcomes: Sequence[RunOutcome]) -> list[SeedRun]:
    """The first failure is raised."""
    seed_runs = []
    for outcome in outcomes:
        if not outcome.result:
            raise ArenaError(outcome.message)
        seed_runs.append(SeedRun(outcome.result, read_table(RunFolder(outcome.path).metrics)))
    return seed_runs


def run_round(
    config: SearchConfig, earlier: Sequence[FrozenTrial], count: int, run_all: RunAll
) -> list[FrozenTrial]:
    study = optuna.create_study(direction="minimize" if config.minimises else "maximize")
    study.add_trials(earlier)
    trials = [_proposed(config, study, len(earlier) + at) for at in range(count)]
    objective, seeds = OBJECTIVES[config.options.objective], len(config.seeds)
    stride = 1 if config.options.prune else seeds
    for done in range(stride, seeds + 1, stride):
        going = [each for each in trials if each.state == TrialState.COMPLETE]
        outcomes = run_all([run for each in going for run in each.runs[done - stride : done]])
        for at, each in enumerate(going):
            try:
                each.seed_runs += seed_runs_of(outcomes[at * stride : (at + 1) * stride])
            except ArenaError as error:
                each.fail(str(error))
                continue
            each.trial.report(value := objective(each.seed_runs), done)
            if done < seeds and _lags(config, earlier, done, value):
                each.state = TrialState.PRUNED
    for each in trials:
        each.trial.set_user_attr("seeds", len(each.seed_runs))
        whole = each.state == TrialState.COMPLETE
        study.tell(each.trial, objective(each.seed_runs) if whole else None, each.state)
    return study.get_trials(deepcopy=False)[len(earlier) :]


def _lags(config: SearchConfig, earlier: Sequence[FrozenTrial], seeds: int, value: float) -> bool:
    """Optuna's median pruner goes by a trial's best step, so one lucky seed would shield it."""
    others = [
        each.intermediate_values[seeds] for each in earlier if each.state == TrialState.COMPLETE
    ]
    if len(others) < _BEFORE_PRUNING:
        return False
    return value > median(others) if config.minimises else value < median(others)


def _proposed(config: SearchConfig, study: optuna.Study, number: int) -> _RunningTrial:
    space, seed = config.space, subseed(config.seeds[0], f"trial {number}") % 2**32
    study.sampler = optuna.samplers.RandomSampler(seed)
    if config.fixed:
        space = {key: space[key] for key in config.fixed[number]}
        study.enqueue_trial({key: space[key].parameter(config.fixed[number][key]) for key in space})
    elif config.options.method == "tpe":
        study.sampler = optuna.samplers.TPESampler(
            seed=seed, n_startup_trials=_RANDOM_AT_FIRST, multivariate=True, constant_liar=True
        )
    running = _RunningTrial(study.ask({key: axis.distribution for key, axis in space.items()}))
    try:
        changes = changes_of(config, running.trial.params)
        running.runs = config.runs(changes, config.seeds, folder_of(number))
    except ArenaError as error:  # values that each work may not go together
        running.fail(str(error))
    return running

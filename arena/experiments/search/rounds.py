"""One round of trials. What it proposes and prunes depends on the earlier rounds alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from arena.core.errors import ArenaError
from arena.core.streams import subseed
from arena.experiments.batch import Outcome
from arena.experiments.plans import Plan, Planner
from arena.experiments.search.brief import Brief
from arena.experiments.search.objectives import OBJECTIVES, Repeat
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.output.metrics import read_table

_RANDOM_AT_FIRST = 8  # trials, before TPE has anything to go on
_BEFORE_PRUNING = 4  # whole trials


@dataclass
class _Open:
    trial: optuna.Trial
    plans: list[Plan] = field(default_factory=list)
    repeats: list[Repeat] = field(default_factory=list)
    state: TrialState = TrialState.COMPLETE

    def fail(self, reason: str) -> None:
        self.state = TrialState.FAIL
        self.trial.set_user_attr("message", reason)


def folder_of(number: int) -> str:
    return f"trials/{number:04}"


def changes_of(brief: Brief, parameters: dict[str, Any]) -> dict[str, Any]:
    """The keys that a trial sets."""
    return {
        key: axis.value(parameters[key]) for key, axis in brief.space.items() if key in parameters
    }


def repeats_of(outcomes: Sequence[Outcome]) -> list[Repeat]:
    """The first failure is raised."""
    for outcome in outcomes:
        if not outcome.result:
            raise ArenaError(outcome.message)
    return [
        Repeat(each.result, read_table(RunFolder(Path(each.path)).metrics))
        for each in outcomes
        if each.result
    ]


def play_round(
    brief: Brief,
    earlier: Sequence[FrozenTrial],
    count: int,
    planner: Planner,
    carry_out: Callable[[list[Plan]], list[Outcome]],
) -> list[FrozenTrial]:
    study = optuna.create_study(direction="minimize" if brief.minimises else "maximize")
    study.add_trials(earlier)
    trials = [_proposed(brief, study, len(earlier) + at, planner) for at in range(count)]
    objective, seeds = OBJECTIVES[brief.rules.objective], len(brief.seeds)
    stride = 1 if brief.rules.prune else seeds
    for done in range(stride, seeds + 1, stride):
        going = [each for each in trials if each.state == TrialState.COMPLETE]
        outcomes = carry_out([plan for each in going for plan in each.plans[done - stride : done]])
        for at, each in enumerate(going):
            try:
                each.repeats += repeats_of(outcomes[at * stride : (at + 1) * stride])
            except ArenaError as error:
                each.fail(str(error))
                continue
            each.trial.report(value := objective(each.repeats), done)
            if done < seeds and _lags(brief, earlier, done, value):
                each.state = TrialState.PRUNED
    for each in trials:
        each.trial.set_user_attr("seeds", len(each.repeats))
        whole = each.state == TrialState.COMPLETE
        study.tell(each.trial, objective(each.repeats) if whole else None, each.state)
    return study.get_trials(deepcopy=False)[len(earlier) :]


def _lags(brief: Brief, earlier: Sequence[FrozenTrial], seeds: int, value: float) -> bool:
    """Optuna's median pruner goes by a trial's best step, so one lucky seed would shield it."""
    others = [
        each.intermediate_values[seeds] for each in earlier if each.state == TrialState.COMPLETE
    ]
    if len(others) < _BEFORE_PRUNING:
        return False
    return value > median(others) if brief.minimises else value < median(others)


def _proposed(brief: Brief, study: optuna.Study, number: int, planner: Planner) -> _Open:
    space, seed = brief.space, subseed(brief.seeds[0], f"trial {number}") % 2**32
    study.sampler = optuna.samplers.RandomSampler(seed)
    if brief.fixed:
        space = {key: space[key] for key in brief.fixed[number]}
        study.enqueue_trial({key: space[key].parameter(brief.fixed[number][key]) for key in space})
    elif brief.rules.method == "tpe":
        study.sampler = optuna.samplers.TPESampler(
            seed=seed, n_startup_trials=_RANDOM_AT_FIRST, multivariate=True, constant_liar=True
        )
    opened = _Open(study.ask({key: axis.distribution for key, axis in space.items()}))
    try:
        recipe = brief.recipe(changes_of(brief, opened.trial.params), brief.seeds)
        opened.plans = planner.runs(recipe, folder_of(number))
    except ArenaError as error:  # values that each work may not go together
        opened.fail(str(error))
    return opened

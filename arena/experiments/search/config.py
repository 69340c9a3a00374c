"""A search's file, read and checked."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice, product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from arena.core.errors import ArenaError
from arena.core.settings import Settings
from arena.core.storage.documents import read_document
from arena.core.storage.files import PathLike, user_path
from arena.experiments.batch_files.batch_file import DOCUMENTS, Recipe, flattened
from arena.experiments.batch_files.keys import BUDGETS
from arena.experiments.batch_files.values import MAX_SEEDS
from arena.experiments.inputs import Inputs
from arena.experiments.planner import BatchPlanner, BatchRun
from arena.experiments.search.space import Axis

MAX_TRIALS = 10_000
_USUAL_TRIALS, _USUAL_SEEDS = 30, 3
_ADJUSTABLE = ("workers", "device", "name", "notes")


class SearchOptions(Settings):
    method: Literal["tpe", "random", "grid", "line"] = "tpe"
    objective: Literal["score", "exploitability", "time", "fitness"] = "score"
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] | None = None
    prune: bool = False
    together: Annotated[int, Field(ge=1, le=1000)] = 4
    """Trials that are proposed before any of them is known."""
    fresh_seeds: Annotated[int, Field(ge=1, le=MAX_SEEDS)] = 5


@dataclass(frozen=True)
class SearchConfig:
    options: SearchOptions
    start: Recipe
    """The run that each trial changes."""
    space: dict[str, Axis]
    seeds: list[int]
    fixed: list[dict[str, Any]]
    """Under grid and line: each trial's changes."""
    minimises: bool
    inputs: Inputs
    learners: list[str]
    """The fingerprints of the user's own learners and parts, at the start and in the space."""
    planner: BatchPlanner

    @property
    def trials(self) -> int:
        usual = len(self.fixed) or _USUAL_TRIALS
        return min(self.options.trials or usual, len(self.fixed) or MAX_TRIALS)

    def recipe(self, changes: Mapping[str, Any], seeds: list[int]) -> Recipe:
        return _changed(self.start, {**changes, "seed": None, "seeds": seeds})

    def runs(self, changes: Mapping[str, Any], seeds: list[int], folder: str) -> list[BatchRun]:
        return self.planner.runs(self.recipe(changes, seeds), folder)

    def defining(self) -> dict[str, Any]:
        """What cannot change once it has trials."""
        run = self.recipe(dict.fromkeys(_ADJUSTABLE), self.seeds).values
        space = [
            [key, axis.range.model_dump() if axis.range else axis.choices]
            for key, axis in self.space.items()
        ]
        return run | self.options.model_dump(exclude={"trials", "fresh_seeds"}) | {"space": space}


def read_search(source: PathLike | Mapping[str, Any], planner: BatchPlanner) -> SearchConfig:
    place, document = "The search", source
    if isinstance(source, str | os.PathLike):
        if Path(source).suffix.lower() not in DOCUMENTS:
            raise ArenaError(f"{source} is no search by its name, which ends in .yaml or .json.")
        place, document = str(source), read_document(user_path(source))
    if not isinstance(document, Mapping):
        raise ArenaError(f"{place} is no search, which is one run and a space. See the manual.")
    given, start = dict(flattened(document)), Recipe(place)
    own = {key: given.pop(key) for key in SearchOptions.model_fields if key in given}
    filled = {key: value for key, value in own.items() if value is not None}
    try:
        options = SearchOptions.checked(filled, "key")
    except ArenaError as error:
        raise ArenaError(f"{place}: {error}") from None
    space = _space(start, given.pop("space", None), given.get("agent"))
    start.fill(given, {"."}).values.setdefault("seeds", _USUAL_SEEDS)
    runs = planner.runs(start)
    if options.prune and len(runs) < 2:
        raise start.mistake("prune", "A trial is pruned between two seeds. Give it 2 or more.")
    tried = [runs[0], *_check_values(start, space, planner)]
    learners = sorted({run.config.agent_fingerprint for run in tried} - {""})
    seeds, fixed = [run.config.seed for run in runs], _fixed(start, options, space, runs[0])
    minimises = _minimises(start, options, runs[0], planner)
    inputs = Inputs.of_run(runs[0])
    return SearchConfig(options, start, space, seeds, fixed, minimises, inputs, learners, planner)


def _space(start: Recipe, given: Any, agent: Any) -> dict[str, Axis]:
    if not (isinstance(given, Mapping) and given):
        raise start.mistake("space", "Name what to vary, as in {agent.hidden: [[32], [64, 64]]}.")
    space = {}
    for key, values in flattened(given):
        try:
            space[key] = Axis.read(key, values, agent)
        except ArenaError as error:
            raise start.mistake(f"space.{key}", error) from None
    return space


def _changed(start: Recipe, changes: Mapping[str, Any]) -> Recipe:
    replaced = dict.fromkeys(BUDGETS if changes.keys() & BUDGETS else ())
    values = start.values | replaced | dict(changes)
    return replace(start, values={key: values[key] for key in values if values[key] is not None})


def _check_values(start: Recipe, space: dict[str, Axis], planner: BatchPlanner) -> list[BatchRun]:
    """Each must work with the other keys as they start, or at their first or last values."""
    others = [{}, *({key: space[key].values[at] for key in space} for at in (0, -1))]
    runs = []
    for key, axis in space.items():
        for value in axis.values:
            errors = []
            for other_values in others:
                try:
                    recipe = _changed(start, {**other_values, key: value, "seeds": 1})
                    runs += planner.runs(recipe, "trial")
                    break
                except ArenaError as error:
                    errors.append(error)
            else:
                raise ArenaError(f"{errors[0]} It is in the space, with {key}={value!r:.60}.")
    return runs


def _fixed(
    start: Recipe, options: SearchOptions, space: dict[str, Axis], run: BatchRun
) -> list[dict[str, Any]]:
    """Each trial's changes, for a method that lists its trials beforehand."""
    if options.method == "grid":
        if math.prod(len(axis.values) for axis in space.values()) > MAX_TRIALS:
            raise start.mistake("space", f"A grid has at most {MAX_TRIALS:,} points. Try tpe.")
        points = product(*(axis.values for axis in space.values()))
        return [dict(zip(space, point, strict=True)) for point in points]
    if options.method == "line":
        config = run.config
        usual = config.settings | {"agent": config.agent, "irl": config.irl} | start.values
        changes = ((key, value) for key in space for value in space[key].values)
        lines = ({key: value} for key, value in changes if value != usual.get(key))
        return [{}, *islice(lines, MAX_TRIALS - 1)]
    return []


def _minimises(start: Recipe, options: SearchOptions, run: BatchRun, planner: BatchPlanner) -> bool:
    spec, has_tree = run.game.spec, planner.has_tree(start.values["game"])
    has_tree |= run.config.read_train_settings().exploitability
    by_tree = has_tree and spec.zero_sum and spec.sides > 1 and not run.opponents
    if options.objective == "exploitability" and not has_tree:
        remedy = "If `arena exploit` gives that figure, set train.exploitability: true."
        raise start.mistake(
            "objective", f"{spec.name} is too large for exact exploitability by default. {remedy}"
        )
    if options.objective == "time" and run.solved is None:
        raise start.mistake("objective", "Say what solves this game, as in solved: 0.05.")
    if options.objective == "fitness" and by_tree:
        raise start.mistake("objective", "Fitness needs a payoff. Use score, or name an opponent.")
    return by_tree if options.objective == "score" else options.objective != "fitness"

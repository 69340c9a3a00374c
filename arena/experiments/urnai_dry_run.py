"""A dry run of URNAI's translated runs, while a mistake can still be traced to its cell."""

from collections.abc import Sequence
from dataclasses import replace

from arena.core.errors import ArenaError, notify
from arena.experiments.batch_files.batch_file import ErrorCollector, Recipe
from arena.experiments.planner import BatchPlanner, folded

_STAND_IN = "gym:FrozenLake-v1"  # which suits every learner that URNAI's become
_NEEDING_SOFTWARE = ("agent.layers", "train.tensorboard")


def check_translated(recipes: Sequence[Recipe]) -> None:
    """Runs that would share a folder, as URNAI allows, each get their own."""
    planner, mistakes = BatchPlanner(), ErrorCollector()
    names: list[str] = []
    missing: dict[str, None] = {}
    for recipe in recipes:
        with mistakes:
            try:
                names.append(planner.runs(recipe)[0].name)
            except ArenaError as error:
                if not (cause := _lack_of_software(error)):
                    raise
                missing[str(cause)] = None
                names.append(_checked_on_stand_in(planner, recipe))
    mistakes.refuse()
    for message in missing:
        notify(f"Some runs cannot start on this machine, so their games are unchecked. {message}")
    _name_apart(recipes, names)


def _checked_on_stand_in(planner: BatchPlanner, recipe: Recipe) -> str:
    values = {key: recipe.values[key] for key in recipe.values if key not in _NEEDING_SOFTWARE}
    (run,) = planner.runs(replace(recipe, values=values | {"game": _STAND_IN}))
    return run.name if "name" in values else f"run-{run.name[-8:]}"


def _lack_of_software(error: BaseException) -> ArenaError | None:
    """The innermost of arena's errors that a missing engine or extra caused, if there is one."""
    chain = [error]
    while cause := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(cause)
    import_failed = False
    for each in reversed(chain):
        import_failed |= isinstance(each, ImportError)
        if isinstance(each, ArenaError) and (import_failed or "not installed" in str(each)):
            return each
    return None


def _name_apart(recipes: Sequence[Recipe], names: list[str]) -> None:
    taken, seen = set(map(folded, names)), set()
    for recipe, name in zip(recipes, names, strict=True):
        if folded(name) in seen:
            numbered = (f"{name}-{count}" for count in range(2, len(taken) + 3))
            recipe.values["name"] = own = next(n for n in numbered if folded(n) not in taken)
            taken.add(folded(own))
            notify(f"{recipe.place} would share the folder {name!r}, so it is named {own!r}.")
        seen.add(folded(name))

"""A search's finished trials, in Optuna's SQLite file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from arena.core.errors import ArenaError, described
from arena.core.storage.files import cannot_write, replacing
from arena.experiments.search.findings import SEARCH

FILE_NAME = "search.db"
_STUDY = "arena"
_OF_THE_DISK = ("SQLITE_FULL", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR")


def create(path: Path, defining: dict[str, Any], minimises: bool) -> None:
    with replacing(path) as draft, _storage(draft) as storage:
        direction: Any = "minimize" if minimises else "maximize"
        study = optuna.create_study(storage=storage, study_name=_STUDY, direction=direction)
        study.set_user_attr(_STUDY, SEARCH.stamp({"search": defining}))


@contextmanager
def opened(path: Path) -> Iterator[tuple[optuna.Study, dict[str, Any]]]:
    """The study, and what defines it."""
    with _storage(path) as storage:
        if _STUDY not in optuna.get_all_study_names(storage):
            raise ArenaError(f"{path} is not an {SEARCH.name} file. Search in another folder.")
        study = optuna.load_study(storage=storage, study_name=_STUDY)
        yield study, SEARCH.unstamp(study.user_attrs.get(_STUDY), path)["search"]


def importance(study: optuna.Study, method: str) -> dict[str, float]:
    """Shares that sum to 1. Empty where the trials are too few to tell."""
    scored = [t for t in study.trials if t.value is not None and abs(t.value) < float("inf")]
    if len({trial.value for trial in scored}) < 2:
        return {}
    if method == "line":  # how far the objective moves along each key's line
        keys = {key for trial in scored for key in trial.params}
        lines = {key: [t.value or 0.0 for t in scored if t.params.keys() <= {key}] for key in keys}
        weights = {key: max(line) - min(line) for key, line in lines.items()}
    else:
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.3)
        weights = optuna.importance.get_param_importances(study, evaluator=evaluator)
    total = sum(weights.values()) or 1
    ranked = sorted(weights, key=lambda key: (-weights[key], key))  # ties come in a set's order
    return {key: float(weights[key] / total) for key in ranked}


@contextmanager
def _storage(path: Path) -> Iterator[Any]:
    loudness, storage = optuna.logging.get_verbosity(), None
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            url = URL.create("sqlite", database=str(path.resolve())).render_as_string()
            yield (storage := optuna.storages.RDBStorage(url))
    except (SQLAlchemyError, optuna.exceptions.StorageInternalError) as error:
        cause: Any = getattr(error, "orig", None) or getattr(error.__cause__, "orig", None)
        if getattr(cause, "sqlite_errorname", "").startswith(_OF_THE_DISK):
            raise cannot_write(path, cause) from error
        raise ArenaError(
            f"Cannot use {path}. {described(error)}. If it is damaged, remove it: the same search "
            "then builds it again from the trials' folders."
        ) from error
    finally:
        optuna.logging.set_verbosity(loudness)
        if storage:
            storage.engine.dispose()

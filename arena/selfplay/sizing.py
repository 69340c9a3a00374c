"""The sizes that a user leaves open: a run's budget, its tables, and its evaluations."""

from collections.abc import Mapping
from typing import Any

import torch  # noqa: F401 (whose threads are counted)

from arena.agents.registry import Learner, TrajectoryLearner, name_of
from arena.core.errors import ArenaError, notify
from arena.core.literals import round_count
from arena.core.settings import section
from arena.core.spec import GameSpec
from arena.core.system.threads import usual_threads
from arena.selfplay.budget import Budget
from arena.selfplay.config import TrainSettings
from arena.selfplay.output.metrics import board_writer

_DEFAULT_GAMES = 1_000_000
_DEFAULT_SECONDS = 120
_GAMES_A_TABLE = 256  # so that a run has enough lessons
_MIN_TABLES = 16
_BATCH_TABLES = 2048
_RESPONSE_GAMES_A_TABLE = 24
STRETCH_GAMES_A_TABLE = 16  # so that the games dropped at the end of a stretch are few
_EVALUATION_SHARE = 0.05  # of a run's time, for each baseline
_EVALUATION_GAMES = 8, 10_000


def default_budget(spec: GameSpec, learner: Learner) -> Budget:
    usual = min(_DEFAULT_GAMES, max(1, round_count(_DEFAULT_SECONDS * spec.games_a_second)))
    usual = getattr(learner, "usual_games", usual)
    tuned = spec.tuned.get(name_of(learner), {})
    if "steps" in tuned:
        return Budget("steps", tuned["steps"])
    return Budget("games", tuned.get("games", usual))


def train_settings(
    spec: GameSpec,
    learner: Learner,
    budget: Budget,
    settings: Mapping[str, Any],
    response: int | None = None,
    stretch: int | None = None,
) -> TrainSettings:
    """`response` and `stretch` are those of the scheme's `Outline`."""
    for key in ("train.rollout", "train.curiosity", "train.overlap"):
        if key in settings and not isinstance(learner, TrajectoryLearner):
            raise ArenaError(
                f"{key} is for a learner that learns from moves, which {name_of(learner)} does "
                "not. Leave it out."
            )
    usual = {"train.rollout": getattr(learner, "usual_rollout", 1)}
    tuned = {**usual, **spec.tuned.get(name_of(learner), {})}
    train = TrainSettings.checked(section({**tuned, **settings}, "train"), "setting", "train.")
    can_overlap = hasattr(getattr(learner, "explorer", None), "actor_copy")
    if settings.get("train.overlap") and not can_overlap:
        raise ArenaError(
            f"train.overlap is for arena's networks that choose among actions, and "
            f"{name_of(learner)} plays otherwise here. Leave it out."
        )
    if train.tensorboard:
        board_writer()
    most_tables = tuned.get("train.tables") or spec.tables
    asked = train.tables if "train.tables" in settings else 0
    if stretch and isinstance(learner, TrajectoryLearner):
        most_tables = min(most_tables, max(_MIN_TABLES, stretch // STRETCH_GAMES_A_TABLE))
        if asked > stretch / 2:
            notify(
                f"The games in play are dropped every {stretch:,} games, so {asked:,} tables show "
                "the learner mostly short ones. Leave out train.tables."
            )
    return train.model_copy(
        update={
            "tables": asked or min(most_tables, _tables_for(spec, learner, budget, response)),
            "evaluation_games": evaluation_games(spec, budget, train),
            "overlap": train.overlap and can_overlap,
            "threads": train.threads or usual_threads(),
        }
    )


def evaluation_games(spec: GameSpec, budget: Budget, train: TrainSettings) -> int:
    seconds = max(0.1, _EVALUATION_SHARE * budget.rough_seconds(spec) / train.evaluations)
    fewest, most = _EVALUATION_GAMES
    return train.evaluation_games or max(
        fewest, min(most, round_count(seconds * spec.games_a_second))
    )


def _tables_for(spec: GameSpec, learner: Learner, budget: Budget, response: int | None) -> int:
    """A larger budget goes half into more lessons, and half into larger, steadier ones."""
    if "steps" in spec.tuned.get(name_of(learner), {}):  # a budget in steps needs no whole games
        return _BATCH_TABLES
    if not isinstance(learner, TrajectoryLearner):  # its lessons do not depend on the tables
        return _BATCH_TABLES
    if response is not None:
        return max(_MIN_TABLES, min(_BATCH_TABLES, response // _RESPONSE_GAMES_A_TABLE))
    games, each = budget.rough_games(spec), getattr(learner, "games_a_table", _GAMES_A_TABLE)
    return max(_MIN_TABLES, int(min(2 * games**0.5, games / each)))

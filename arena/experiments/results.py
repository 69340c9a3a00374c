"""What a finished run achieved, on deals that none of its evaluations has seen."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from pydantic import TypeAdapter

from arena.core.policy import Policy
from arena.core.storage.archive import Format
from arena.core.streams import subseed
from arena.core.system.threads import torch_threads
from arena.games.game import Game
from arena.selfplay.config import RunConfig
from arena.selfplay.context import TrainContext
from arena.selfplay.evaluator import Evaluator
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.output.metrics import EXPLOITABILITY, PAYOFF, Row, scores_in

RESULT = Format("arena run result", 1)
RECIPE = Format("arena run recipe", 1)
SEED_PREFIX = "seed-"
"""With its seed, names the folder of each run of a recipe that has several."""
_TIMES_AN_EVALUATION = 10
_FEWEST_GAMES = 100


@dataclass(frozen=True)
class Result:
    """A run's final test, as in its `result.json`."""

    measure: str
    """What `score` is: `exploitability`, `payoff`, or the payoff against opponents."""
    score: float
    scores: dict[str, float]
    test_games: int
    """0 where the scores are those of the run's last evaluation."""
    games: int
    steps: int
    seconds: float
    threshold: float | None
    solved: bool | None
    games_to_solve: int | None
    seconds_to_solve: float | None
    """Of a solved run: up to the first evaluation that reached the threshold, or else its end."""

    @classmethod
    def of(
        cls, config: RunConfig, metrics: list[Row], test: Row, games: int, threshold: float | None
    ) -> "Result":
        measure, last = measure_of(config, test), metrics[-1]
        score = score_in(test, measure)
        solved, first = None, None
        if threshold is not None:
            sign = sign_of(measure)
            passed = (row for row in metrics if sign * (score_in(row, measure) - threshold) >= 0)
            solved = sign * (score - threshold) >= 0
            first = next(passed, last) if solved else None
        return cls(
            measure=measure,
            score=score,
            scores=scores_in(test),
            test_games=games,
            games=int(last["games"]),
            steps=int(last["steps"]),
            seconds=last["seconds"],
            threshold=threshold,
            solved=solved,
            games_to_solve=int(first["games"]) if first else None,
            seconds_to_solve=first["seconds"] if first else None,
        )


_checked = TypeAdapter(Result).validate_python


def read_result(folder: RunFolder, metrics: list[Row]) -> Result | None:
    """None if there is none, or the run has gone on since."""
    if not (metrics and folder.result.exists()):
        return None
    stored = RESULT.read_json(folder.result)
    with RESULT.parsing(folder.result):
        result = _checked(stored)
    return result if result.steps == metrics[-1]["steps"] else None


def read_recipe(folder: RunFolder) -> dict[str, Any]:
    """Empty for a run that no batch made."""
    return RECIPE.read_json(folder.recipe).get("run", {}) if folder.recipe.exists() else {}


def games_to_test(config: RunConfig, asked: int | None) -> int:
    usual = _TIMES_AN_EVALUATION * config.settings["train.evaluation_games"]
    return asked or max(_FEWEST_GAMES, usual)


def final_scores(
    policy: Policy, config: RunConfig, game: Game, opponents: Sequence[Policy], games: int
) -> Row:
    """One evaluation of so many games, on deals of its own."""
    train = config.read_train_settings().model_copy(update={"evaluation_games": games})
    seed = subseed(config.seed, "test")
    context = TrainContext(game, train, seed=seed, workers=config.workers, budget=config.budget)
    with closing(Evaluator(context, opponents)) as evaluator, torch_threads(train.threads):
        return evaluator(policy)


def measure_of(config: RunConfig, row: Row) -> str:
    """What the run was after."""
    if PAYOFF in row:
        return PAYOFF
    if EXPLOITABILITY in row and not config.opponents:
        return EXPLOITABILITY
    names = [name.removeprefix(f"{PAYOFF}_vs_") for name in row if name.startswith(PAYOFF)]
    return f"{PAYOFF} against {', '.join(names)}"


def score_in(row: Row, measure: str) -> float:
    if measure in row:
        return row[measure]
    return fmean(row[name] for name in row if name.startswith(PAYOFF))


def sign_of(measure: str) -> int:
    """1 where more is better."""
    return -1 if measure == EXPLOITABILITY else 1

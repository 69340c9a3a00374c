"""What a search ranks its trials by: one number from the runs of all their seeds."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, pvariance
from typing import NamedTuple

from scipy.special import stdtrit

from arena.experiments.results import Result, score_in
from arena.experiments.search.findings import Gain
from arena.selfplay.output.metrics import EXPLOITABILITY, Row


class SeedRun(NamedTuple):
    result: Result
    metrics: list[Row]


def score(seed_runs: Sequence[SeedRun]) -> float:
    return fmean(result.score for result, _ in seed_runs)


def exploitability(seed_runs: Sequence[SeedRun]) -> float:
    return fmean(result.scores[EXPLOITABILITY] for result, _ in seed_runs)


def time_to_solve(seed_runs: Sequence[SeedRun]) -> float:
    """The seconds that all seeds spent, for each one that solved the game."""
    solved = sum(bool(result.solved) for result, _ in seed_runs)
    spent = sum(result.seconds_to_solve or result.seconds for result, _ in seed_runs)
    return spent / solved if solved else math.inf


def fitness(seed_runs: Sequence[SeedRun]) -> float:
    """OpenAI Lab's, with evaluations where it has training episodes."""
    performance = fmean(
        result.score / max(1, result.games_to_solve or result.games) for result, _ in seed_runs
    )
    consistency = fmean(bool(result.solved) for result, _ in seed_runs)
    weight = (1 + fmean(map(_stability, seed_runs))) * (1 + consistency) ** 2
    return performance * weight if performance > 0 else performance / weight


def _stability(run: SeedRun) -> float:
    scores = [score_in(row, run.result.measure) for row in run.metrics]
    bar = run.result.threshold
    if bar is None:
        bar = max(scores) - 0.1 * (max(scores) - min(scores))
    above = [at for at, each in enumerate(scores) if each > bar]
    since = len(scores) - 1 - above[0] if above else 0
    return len(above) / since if since else 0.0


OBJECTIVES: dict[str, Callable[[Sequence[SeedRun]], float]] = {
    "score": score,
    "exploitability": exploitability,
    "time": time_to_solve,
    "fitness": fitness,
}


def gain(
    objective: str, minimises: bool, best: Sequence[SeedRun], start: Sequence[SeedRun]
) -> Gain:
    """Seed by seed. The interval is the jackknife's, which for a mean is the paired t interval."""
    of, seeds = OBJECTIVES[objective], len(best)

    def without(left_out: int | None) -> float:
        ours, theirs = (
            of([each for at, each in enumerate(seed_runs) if at != left_out])
            for seed_runs in (best, start)
        )
        return theirs - ours if minimises else ours - theirs

    if not (best and start and math.isfinite(value := without(None))):
        return Gain(None, None, None)
    others = [without(at) for at in range(seeds)] if seeds > 1 else [math.nan]
    is_tie = seeds == 2 and math.isclose(*others)  # which says nothing of the spread
    if is_tie or not all(map(math.isfinite, others)):
        return Gain(value, None, None)
    margin = float(stdtrit(seeds - 1, 0.975)) * math.sqrt((seeds - 1) * pvariance(others))
    return Gain(value, value - margin, value + margin)

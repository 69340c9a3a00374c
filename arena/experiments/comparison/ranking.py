"""Groups of runs, ranked within each task. These fields are the keys of the JSON."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from arena.core.literals import parse_name
from arena.experiments.comparison.estimates import interquartile
from arena.experiments.comparison.groups import Finished
from arena.experiments.results import sign_of


@dataclass(frozen=True)
class Standing:
    task: str
    """The game, with as many of its options as tell it from the others; and any opponents."""
    rank: int
    name: str
    algorithm: str
    measure: str
    seeds: int
    score: float
    """The interquartile mean."""
    low: float | None
    high: float | None
    solved_rate: float | None
    seconds_to_solve: float | None
    """The median of the seeds that solved the game."""
    seconds: float
    games: int
    tested: bool
    """Whether each score is from a test on fresh deals, and not a run's last evaluation."""
    game: str


def ranked(groups: dict[str, list[Finished]]) -> list[Standing]:
    tasks: dict[tuple[str, str], list[Standing]] = defaultdict(list)
    for name, runs in groups.items():
        standing = _standing(name, runs)
        tasks[standing.game, standing.measure].append(standing)
    short = _short_names([game for game, _ in tasks])
    return [
        replace(standing, task=f"{short[game]}: {measure}", rank=rank)
        for (game, measure), listed in sorted(tasks.items())
        for rank, standing in enumerate(sorted(listed, key=_merit), 1)
    ]


def matrix(standings: Sequence[Standing]) -> dict[str, dict[str, Standing]]:
    """By task and algorithm: its best group."""
    cells: dict[str, dict[str, Standing]] = defaultdict(dict)
    for standing in standings:
        cells[standing.task].setdefault(standing.algorithm, standing)
    return cells


def _merit(standing: Standing) -> tuple[float, float]:
    return -sign_of(standing.measure) * standing.score, standing.seconds_to_solve or np.inf


def _standing(name: str, runs: list[Finished]) -> Standing:
    results, first = [run.result for run in runs], runs[0]
    score, low, high = interquartile(np.array([result.score for result in results])).tolist()
    judged = [result.solved for result in results if result.solved is not None]
    times = [result.seconds_to_solve for result in results if result.seconds_to_solve is not None]
    return Standing(
        task="",
        rank=0,
        name=name,
        algorithm=first.algorithm,
        measure=first.result.measure,
        seeds=len(runs),
        score=score,
        low=low if len(runs) > 1 else None,
        high=high if len(runs) > 1 else None,
        solved_rate=sum(judged) / len(judged) if judged else None,
        seconds_to_solve=median(times) if times else None,
        seconds=median(result.seconds for result in results),
        games=round(median(result.games for result in results)),
        tested=all(result.test_games for result in results),
        game=first.config.game,
    )


def _short_names(games: list[str]) -> dict[str, str]:
    parsed = {game: parse_name(game) for game in games}
    names = {}
    for game, (stem, options) in parsed.items():
        twins = [other for name, other in parsed.values() if name == stem]
        telling = [
            f"{key}={value}"
            for key, value in options.items()
            if any(twin.get(key) != value for twin in twins)
        ]
        names[game] = f"{stem}({','.join(telling)})" if telling else stem
    return names

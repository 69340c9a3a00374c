"""Groups of runs, ranked within each task. These fields are the keys of the JSON."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from arena.core.errors import notify
from arena.core.literals import parse_name
from arena.experiments.comparison.estimates import with_interval
from arena.experiments.comparison.groups import FinishedRun
from arena.experiments.results import sign_of

_NAMED = 3  # the most groups that a verdict lists as level with the first
_ROUNDING = 1e-9


@dataclass(frozen=True)
class RankedGroup:
    """Runs that differ by their seed alone, with their place in their task."""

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
    wins: bool = False
    """Whether it is first, and its interval overlaps that of no other in its task."""
    steps: int = 0


def ranked(groups: dict[str, list[FinishedRun]]) -> list[RankedGroup]:
    tasks: dict[str, list[RankedGroup]] = defaultdict(list)
    for name, runs in groups.items():
        tasks[runs[0].task].append(_standing(name, runs))
    titles, standings = _titles(tasks), []
    for task in sorted(tasks, key=lambda task: (tasks[task][0].game, titles[task])):
        listed = sorted(tasks[task], key=_sort_key)
        wins = len(listed) > 1 and not _overlapping_first(listed)
        standings += [
            replace(standing, task=titles[task], rank=rank, wins=wins and rank == 1)
            for rank, standing in enumerate(listed, 1)
        ]
    return standings


def verdict(standings: Sequence[RankedGroup]) -> str:
    """Of one task, best first. Empty if it has only one."""
    first, level = standings[0], _overlapping_first(standings)
    if not level:
        return f"{first.name} wins: its interval overlaps no other." * (len(standings) > 1)
    names = ", ".join(each.name for each in level[:_NAMED])
    more = f" and {len(level) - _NAMED:,} more" * (len(level) > _NAMED)
    alone = any(each.seeds == 1 for each in (first, *level))
    cause = "One seed gives no interval" if alone else "The intervals overlap"
    if not alone and any(map(_is_tie, (first, *level))):
        cause = "Two seeds that tie say nothing of the spread"
    return f"No winner: {first.name} cannot be told from {names}{more}. {cause}; run more seeds."


def _overlapping_first(standings: Sequence[RankedGroup]) -> list[RankedGroup]:
    first, *others = standings

    def apart(other: RankedGroup) -> bool:
        if first.low is None or first.high is None or other.low is None or other.high is None:
            return False
        gap = max(first.low - other.high, other.low - first.high)
        return gap > _ROUNDING and not (_is_tie(first) or _is_tie(other))

    return [other for other in others if not apart(other)]


def _is_tie(standing: RankedGroup) -> bool:
    """Whether it has two seeds with one score. That is often chance, and shows no spread."""
    return standing.seeds == 2 and (standing.high or 0) - (standing.low or 0) < _ROUNDING


def _titles(tasks: dict[str, list[RankedGroup]]) -> dict[str, str]:
    """Tasks that have the same names get a hash of their contents too."""
    short = _short_names([listed[0].game for listed in tasks.values()])
    titles = {task: f"{short[each[0].game]}: {each[0].measure}" for task, each in tasks.items()}
    counts = Counter(titles.values())
    for title, count in counts.items():
        if count > 1:
            notify(
                f"There are {count:,} versions of the task {title!r}, because an opponent or the "
                "game changed between the runs. Each is ranked apart."
            )
    for task, title in titles.items():
        if counts[title] > 1:
            titles[task] += f" (version {hashlib.sha256(task.encode()).hexdigest()[:8]})"
    return titles


def matrix(standings: Sequence[RankedGroup]) -> dict[str, dict[str, RankedGroup]]:
    """By task and algorithm: its best group."""
    cells: dict[str, dict[str, RankedGroup]] = defaultdict(dict)
    for standing in standings:
        cells[standing.task].setdefault(standing.algorithm, standing)
    return cells


def _sort_key(standing: RankedGroup) -> tuple[float, float]:
    return -sign_of(standing.measure) * standing.score, standing.seconds_to_solve or np.inf


def _standing(name: str, runs: list[FinishedRun]) -> RankedGroup:
    results, first = [run.result for run in runs], runs[0]
    score, low, high = with_interval(np.array([result.score for result in results]))
    solved = [result.solved for result in results if result.solved is not None]
    times = [result.seconds_to_solve for result in results if result.seconds_to_solve is not None]
    return RankedGroup(
        task="",
        rank=0,
        name=name,
        algorithm=first.algorithm,
        measure=first.result.measure,
        seeds=len(runs),
        score=score,
        low=low,
        high=high,
        solved_rate=sum(solved) / len(solved) if solved else None,
        seconds_to_solve=median(times) if times else None,
        seconds=median(result.seconds for result in results),
        games=round(median(result.games for result in results)),
        tested=all(result.test_games for result in results),
        game=first.config.game,
        steps=round(median(result.steps for result in results)),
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

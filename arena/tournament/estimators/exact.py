"""Matches whose values come from a small game's whole tree."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from arena.agents.policies.mixture import behaviour
from arena.core.errors import ArenaError, notify
from arena.games.tree import EMPTY, Tree
from arena.tournament.entries import Entry
from arena.tournament.matches import MatchStats, by_side, leads
from arena.tournament.progress import counting

_MOST_SECONDS, _NOTICE_SECONDS = 3600, 10
_SECONDS_A_SEATING, _SECONDS_A_PAYOFF = 100e-6, 4e-9  # the second for each ending and side


def check_cost(tree: Tree, line_ups: np.ndarray) -> None:
    """Refuse what would take hours, and announce what takes a while."""
    seatings = _seating_count(line_ups)
    each = _SECONDS_A_SEATING + _SECONDS_A_PAYOFF * len(tree.chance) * line_ups.shape[1]
    seconds = (seatings + line_ups.size) * each  # each member's reach costs about as much
    cost = (
        f"Exact values need {seatings:,} seatings of a tree with {len(tree.chance):,} endings, "
        f"which takes about {_duration(seconds)}."
    )
    if seconds > _MOST_SECONDS:
        raise ArenaError(f"{cost} Enter fewer entrants, run a gauntlet, or play games instead.")
    if seconds > _NOTICE_SECONDS:
        notify(cost)


def behaviours(tree: Tree, entries: Sequence[Entry]) -> Iterator[np.ndarray]:
    return (entry.call(behaviour, tree, entry.policy) for entry in entries)


def exact_matches(
    tree: Tree,
    plans: Sequence[np.ndarray],
    line_ups: np.ndarray,
    teams: Sequence[int],
    progress: bool,
) -> list[MatchStats]:
    """`plans` has one for each entrant."""
    with counting("Computing", _seating_count(line_ups), progress, "seatings") as advance:
        paid = by_side(tree.payoffs, teams)
        outcomes, outcome = np.unique(paid, axis=0, return_inverse=True)
        return [
            _match(tree, plans, line_up.tolist(), teams, outcomes, outcome, advance)
            for line_up in line_ups
        ]


def single_lines(tree: Tree, plans: Sequence[np.ndarray], line_ups: np.ndarray) -> np.ndarray:
    """[line-ups]: whether each seating leads to one game, out of many with several turns."""
    pure = np.array([np.isin(plan, (0, 1)).all() for plan in plans])
    could_vary = line_ups.shape[1] > 1 and (tree.chance == 1).all() and (tree.parent != EMPTY).any()
    return pure[line_ups].all(axis=1) & could_vary


def _match(
    tree: Tree,
    plans: Sequence[np.ndarray],
    line_up: list[int],
    teams: Sequence[int],
    outcomes: np.ndarray,
    outcome: np.ndarray,
    advance: Callable[[int], None],
) -> MatchStats:
    """What one deal gives on average, over all seatings."""
    sides, count = len(line_up), _seating_count(np.array([line_up]))
    seats = [np.flatnonzero(np.equal(teams, side)).tolist() for side in range(sides)]
    reach = {at: [tree.reach(plans[at], held) for held in seats] for at in set(line_up)}
    stats, beats = MatchStats.empty(sides), leads(outcomes).reshape(len(outcomes), -1)
    for side_of in _seatings(line_up):
        chance = tree.chance / count
        for entrant, side in zip(line_up, side_of, strict=True):
            chance *= reach[entrant][side]
        chances = np.bincount(outcome, chance)
        ahead = sides * (chances @ beats).reshape(2, sides, sides)
        stats.earned[0] += (chances @ outcomes).take(side_of)
        stats.ahead[0] += ahead[np.ix_((0, 1), side_of, side_of)]
        advance(1)
    stats.deals[0] = 1
    return stats


def _seatings(line_up: list[int], taken: tuple[int, ...] = ()) -> Iterator[tuple[int, ...]]:
    """The side of each member. Copies of an entrant never swap sides: that changes no sum."""
    at = len(taken)
    if at == len(line_up):
        yield taken
        return
    least = max((taken[other] for other in range(at) if line_up[other] == line_up[at]), default=0)
    free = [side for side in range(least, len(line_up)) if side not in taken]
    for side in free[: max(0, len(free) - line_up[at + 1 :].count(line_up[at]))]:
        yield from _seatings(line_up, (*taken, side))


def _seating_count(line_ups: np.ndarray) -> int:
    return sum(
        math.factorial(len(each)) // math.prod(map(math.factorial, np.bincount(each).tolist()))
        for each in line_ups
    )


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} seconds"

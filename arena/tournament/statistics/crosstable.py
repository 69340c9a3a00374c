"""All matches of a tournament, summed by entrant and by pair of entrants."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.core.spec import GameSpec
from arena.tournament.estimators.openings import Openings
from arena.tournament.matches import BATCHES, MOST_DISTINCT, MatchStats, leads
from arena.tournament.statistics.intervals import Confidence, Means

_UNBOUNDED = 1e30


class Crosstable(NamedTuple):
    payoffs: Means
    """[entrants]"""
    pairs: np.ndarray
    """[pairs, 2]: those that have met."""
    margins: Means
    """[pairs]: the first's payoff in a duel that sums to zero, and else its lead."""
    ahead: np.ndarray
    """[batches, 2, entrants, entrants], as in `MatchStats`."""
    compared: np.ndarray
    """[batches, entrants, entrants]: the games that they played together."""
    games: np.ndarray
    """[entrants]"""
    shaped: np.ndarray
    """[entrants]: the mean shaped reward."""
    distinct: np.ndarray
    """[entrants, entrants]: the distinct games of the line-ups that held both; 0 with chance."""
    repeated: np.ndarray
    """[line-ups]: whether it only repeated one game for each seating, and so counts as one deal."""
    counted: np.ndarray
    """[entrants, entrants]: the share of the `compared` games that count as samples."""
    confidence: Confidence
    pair_confidence: Confidence
    """For margins."""
    gap_confidence: Confidence


def crosstable(
    spec: GameSpec,
    line_ups: np.ndarray,
    all_stats: Sequence[MatchStats],
    confidence: Confidence,
    openings: Openings | None = None,
) -> Crosstable:
    """Each match's members are in the order of its line-up."""
    count = int(line_ups.max()) + 1
    own, together = np.zeros((1 + BATCHES, count)), np.zeros((1 + BATCHES, count, count))
    ahead, compared = np.zeros((BATCHES, 2, count, count)), np.zeros((BATCHES, count, count))
    meetings, games = np.zeros((count, count)), np.zeros(count, np.int64)
    counted, distinct = np.zeros((count, count)), np.zeros((count, count), int)
    shaped = np.zeros(count)
    deals = samples = all_stats[0].deals.sum()
    opened = bool(openings and openings.moves)
    if opened and len(all_stats[0].starts) < MOST_DISTINCT:
        samples = len(all_stats[0].starts)
    once = bool(openings and openings.repeats_count_once and not opened)
    repeated = np.array([once and stats.only_repeats for stats in all_stats])
    for number, (line_up, stats) in enumerate(zip(line_ups, all_stats, strict=True)):
        shaped[line_up] += stats.shaped * spec.sides
        figures = np.vstack(Means.of(stats.earned, stats.deals))  # the mean, and then its errors
        if repeated[number]:  # one deal says nothing of its spread, so that is the whole range
            places = np.arange(spec.sides)
            batches = (number * spec.sides + places) % BATCHES
            figures[1 + batches, places] += _range(spec, figures[0])
        distinct[np.ix_(line_up, line_up)] += len(stats.games)
        games[line_up] += int(stats.deals.sum()) * spec.sides
        for place, entrant in enumerate(line_up):
            own[:, entrant] += figures[:, place]
            for other in np.flatnonzero(line_up != entrant):
                meetings[entrant, line_up[other]] += 1
                together[:, entrant, line_up[other]] += figures[:, place] - figures[:, other]
                ahead[..., entrant, line_up[other]] += stats.ahead[..., place, other]
                compared[:, entrant, line_up[other]] += stats.deals * spec.sides
                counted[entrant, line_up[other]] += (1 if repeated[number] else samples) / deals
    own /= np.bincount(line_ups.ravel())
    payoffs = Means(own[0], own[1:])
    if spec.sides == 1:  # each plays the same deals alone
        pairs = np.transpose(np.triu_indices(count, 1))
        paid = np.transpose([stats.first for stats in all_stats])
        for batch in range(BATCHES):
            ahead[batch] = leads(paid[batch::BATCHES]).sum(axis=0)
            compared[batch] = len(paid[batch::BATCHES]) * (1 - np.eye(count))
        margins = gaps_between(payoffs)
        # Scores differ in size by orders, so each entrant and each pair has its own upsets.
        wins, amounts = (each + each.T for each in ahead.sum(axis=0))
        swings = abs(np.diff(paid, axis=0))
        upsets = (
            swings.sum(axis=0) / np.maximum((swings > 0).sum(axis=0), 1),
            amounts[*pairs.T] / np.maximum(wins[*pairs.T], 1),
        )
    else:
        pairs = np.argwhere(np.triu(meetings))
        lead = together[:, *pairs.T] / meetings[*pairs.T] / (2 if is_duel(spec) else 1)
        margins = Means(lead[0], lead[1:])
        wins, amounts = ahead.sum(axis=(0, 2, 3))
        upsets = (amounts / (wins or 1),) * 2
    # In a duel, an upset moves both means, and so their gap by twice as much as the margin.
    sizes = (*upsets, upsets[1] * (2 if is_duel(spec) else 1))
    level = count == 1 or not opened  # a tie in every opening may be a tie in only these
    sure = (
        confidence._replace(upset=upset / samples, zero_is_level=level and even)
        for upset, even in zip(sizes, (spec.zero_sum, True, True), strict=True)
    )
    counted = np.divide(counted, meetings, out=np.ones_like(counted), where=meetings > 0)
    sums = ahead, compared, games, shaped / games, distinct, repeated, counted
    return Crosstable(payoffs, pairs, margins, *sums, *sure)


def is_duel(spec: GameSpec) -> bool:
    return spec.sides == 2 and spec.zero_sum and 2 * sum(spec.teams) == spec.seats


def _range(spec: GameSpec, means: np.ndarray) -> float:
    """Of a payoff. Where the game states none, these means give its size."""
    stated = spec.payoff_range[1] - spec.payoff_range[0]
    return stated if stated < _UNBOUNDED else 2 * (float(abs(means).max()) or 1)


def gaps_between(means: Means) -> Means:
    """Between every two, in the order of `np.triu_indices`."""
    first, second = np.triu_indices(len(means.mean), 1)
    return Means(*(each[..., first] - each[..., second] for each in means))

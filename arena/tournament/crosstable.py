"""All matches of a tournament, summed by entrant and by pair of entrants."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.core.spec import GameSpec
from arena.tournament.intervals import Confidence, Means
from arena.tournament.matches import BATCHES, Tally, leads


class Crosstable(NamedTuple):
    payoffs: Means
    """[entrants]"""
    pairs: np.ndarray
    """[pairs, 2]: those that have met."""
    margins: Means
    """[pairs]: the first's payoff in a duel that sums to zero, and else its lead."""
    ahead: np.ndarray
    """[batches, 2, entrants, entrants], as in a tally."""
    compared: np.ndarray
    """[batches, entrants, entrants]: the games that they played together."""
    games: np.ndarray
    """[entrants]"""
    shaped: np.ndarray
    """[entrants]: the mean shaped reward."""
    confidence: Confidence
    pair_confidence: Confidence
    """For margins and gaps."""

    def gaps(self) -> Means:
        """Between the payoffs of every two entrants, in the order of `np.triu_indices`."""
        return _gaps(self.payoffs, *np.triu_indices(len(self.games), 1))


def cross(
    spec: GameSpec, line_ups: np.ndarray, tallies: Sequence[Tally], confidence: Confidence
) -> Crosstable:
    """A tally's members are in the order of its line-up."""
    count = int(line_ups.max()) + 1
    own, together = np.zeros((1 + BATCHES, count)), np.zeros((1 + BATCHES, count, count))
    ahead, compared = np.zeros((BATCHES, 2, count, count)), np.zeros((BATCHES, count, count))
    meetings, games = np.zeros((count, count)), np.zeros(count, np.int64)
    shaped = np.zeros(count)
    for line_up, tally in zip(line_ups, tallies, strict=True):
        shaped[line_up] += tally.shaped * spec.sides
        figures = np.vstack(Means.of(tally.earned, tally.deals))  # the mean, and then its errors
        games[line_up] += int(tally.deals.sum()) * spec.sides
        for place, entrant in enumerate(line_up):
            own[:, entrant] += figures[:, place]
            for other in np.flatnonzero(line_up != entrant):
                meetings[entrant, line_up[other]] += 1
                together[:, entrant, line_up[other]] += figures[:, place] - figures[:, other]
                ahead[..., entrant, line_up[other]] += tally.ahead[..., place, other]
                compared[:, entrant, line_up[other]] += tally.deals * spec.sides
    own /= np.bincount(line_ups.ravel())
    payoffs = Means(own[0], own[1:])
    if spec.sides == 1:  # each plays the same deals alone
        pairs = np.transpose(np.triu_indices(count, 1))
        paid = np.transpose([tally.first for tally in tallies])
        for batch in range(BATCHES):
            ahead[batch] = leads(paid[batch::BATCHES]).sum(axis=0)
            compared[batch] = len(paid[batch::BATCHES]) * (1 - np.eye(count))
        margins = _gaps(payoffs, *pairs.T)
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
    sure = (
        confidence._replace(grain=upset / tallies[0].deals.sum(), zero_is_level=level)
        for upset, level in zip(upsets, (spec.zero_sum, True), strict=True)
    )
    return Crosstable(payoffs, pairs, margins, ahead, compared, games, shaped / games, *sure)


def is_duel(spec: GameSpec) -> bool:
    return spec.sides == 2 and spec.zero_sum and 2 * sum(spec.teams) == spec.seats


def _gaps(means: Means, first: np.ndarray, second: np.ndarray) -> Means:
    return Means(*(each[..., first] - each[..., second] for each in means))

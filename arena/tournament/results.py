"""What a tournament found. These fields are the keys of its JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from arena.core.display import Displayed, Rows
from arena.core.spec import GameSpec
from arena.core.streams import stream
from arena.tournament.entries import EntrantInfo
from arena.tournament.statistics import ratings
from arena.tournament.statistics.crosstable import Crosstable, gaps_between, is_duel
from arena.tournament.statistics.intervals import Means

_EXACT_GAMES = 10**6  # what an exact rate counts for, beside the draw that a rating adds


@dataclass(frozen=True, kw_only=True)
class Standing:
    """An entrant's mean payoff per game, and its 95% interval."""

    name: str
    mean: float
    low: float
    high: float
    games: int
    big_blinds_per_100: tuple[float, float, float] | None
    shaped_reward: float | None
    """The mean of what a learner is paid, where that is not the game's own score."""
    clearly_above: list[str]
    """The entrants whose mean is significantly lower; in a gauntlet, whose `against_first` is."""
    win_rate: float | None = None
    draw_rate: float | None = None
    loss_rate: float | None = None
    elo: float | None = None
    elo_low: float | None = None
    elo_high: float | None = None
    nash_average: float | None = None
    nash_weight: float | None = None
    alpha_rank: float | None = None
    rank: int
    """1, and one more for each entrant that is clearly above it. So entrants may share a rank."""
    beaten_by: list[str]
    """The entrants that significantly beat it head to head."""
    against_first: float | None = None
    """In a gauntlet: its head-to-head figure against the first entrant, which orders the rows."""
    against_first_low: float | None = None
    against_first_high: float | None = None
    distinct_games: int | None
    """In a game without chance: how many of its games differed in their seating or their moves."""
    exploitability: float | None


@dataclass(frozen=True)
class Pair:
    """From the side of `name`, which came out ahead of `rival` or level."""

    name: str
    rival: str
    mean: float
    low: float
    high: float
    significant: bool
    win_rate: float | None = None
    draw_rate: float | None = None
    loss_rate: float | None = None
    distinct_games: int | None = None


@dataclass(frozen=True, repr=False)
class Tournament(Displayed):
    """What `arena.evaluate` gives."""

    game: str
    payoff_unit: str
    estimator: str
    pairing: str
    line_ups: int
    deals: int
    stopped: str | None
    """Under a stopping rule: `decided`, `precise`, `decided and precise`, `repeating` or `cap`."""
    looks: list[int]
    """The deals after which it could have stopped."""
    precision: float | None
    standings: list[Standing]
    """By their means; in a gauntlet, by `against_first`."""
    pair_measure: str
    """`payoff` or `lead`."""
    pairs: list[Pair]
    cycles: list[list[str]]
    entrants: list[EntrantInfo]
    seed: int
    versions: dict[str, str]
    opening_moves: int
    """The random moves with which each deal started."""
    openings: int
    """How many of those were distinct."""
    distinct_games: int | None
    """In a game without chance, over all line-ups."""
    repeated: list[list[str]]
    """The line-ups that played one line of a longer game for each seating."""
    verdict: list[str]
    """What the figures support, in sentences."""

    def _headline(self) -> str:
        means = ", ".join(f"{each.name} {each.mean:+.4g}" for each in self.standings)
        return f"{self.game}, in {self.payoff_unit} a game: {means}"

    def _rows(self) -> Rows:
        shown = "rank", "name", "mean", "low", "high", "games", "win_rate", "elo", "exploitability"
        return [{key: getattr(each, key) for key in shown} for each in self.standings]


def rankings(
    spec: GameSpec,
    names: Sequence[str],
    table: Crosstable,
    seed: int,
    gauntlet: bool,
    exploitability: Sequence[float] | None,
) -> dict[str, Any]:
    """The standings, pairs and cycles."""
    count, pairs = len(names), list(_pairs(spec, names, table))
    beats = np.zeros((count, count), bool)
    for pair in pairs:
        beats[names.index(pair.name), names.index(pair.rival)] = pair.significant
    order_by, confidence = table.payoffs, table.gap_confidence
    if gauntlet:  # the first entrant's mean is against other rivals than the others' are
        order_by = Means(*(np.insert(-each[..., : count - 1], 0, 0, -1) for each in table.margins))
        confidence = table.pair_confidence
    gaps, signs = gaps_between(order_by), np.zeros(beats.shape)
    signs[np.triu_indices(count, 1)] = np.sign(gaps.mean) * confidence.significant(gaps)
    above = signs - signs.T > 0
    if gauntlet:
        above[0], above[:, 0] = beats[0], beats[:, 0]
    mean, margin = table.payoffs.mean, table.confidence.margin(table.payoffs)
    least, most = spec.payoff_range
    figures = np.stack([mean, np.maximum(mean - margin, least), np.minimum(mean + margin, most)])
    ahead, compared = table.ahead[:, 0].sum(axis=0), table.compared.sum(axis=0)
    columns = dict(zip(("mean", "low", "high"), figures, strict=True))
    columns |= _elo(table, seed) | _by_equilibrium(table)
    if gauntlet:
        columns |= _against_first(names[0], pairs[: count - 1])

    def standing(at: int) -> Standing:
        in_blinds = (100 * figures[:, at] / spec.big_blind).tolist() if spec.big_blind else None
        return Standing(
            name=names[at],
            games=int(table.games[at]) if table.confidence.batches else 0,
            big_blinds_per_100=in_blinds and tuple(in_blinds),
            shaped_reward=float(table.shaped[at]) if spec.shaped else None,
            clearly_above=list(compress(names, above[at])),
            rank=1 + int(above[:, at].sum()),
            beaten_by=list(compress(names, beats[:, at])),
            distinct_games=int(table.distinct[at, at]) or None,
            exploitability=exploitability[at] if exploitability else None,
            **_rates(ahead[at].sum(), ahead[:, at].sum(), compared[at].sum()),
            **{field: float(column[at]) for field, column in columns.items()},
        )

    return {
        "standings": list(map(standing, np.argsort(-order_by.mean, kind="stable").tolist())),
        "pairs": pairs,
        "cycles": [[names[at] for at in cycle] for cycle in ratings.cycles(beats)],
    }


def _against_first(first: str, pairs: list[Pair]) -> dict[str, np.ndarray]:
    """`pairs` are those of the first entrant, in the order of its rivals."""
    rows = [
        (-p.mean, -p.high, -p.low) if p.name == first else (p.mean, p.low, p.high) for p in pairs
    ]
    mean, low, high = np.transpose([(0, 0, 0), *rows])
    return {"against_first": mean, "against_first_low": low, "against_first_high": high}


def _pairs(spec: GameSpec, names: Sequence[str], table: Crosstable) -> Iterator[Pair]:
    widest = (spec.payoff_range[1] - spec.payoff_range[0]) / (2 if is_duel(spec) else 1)
    ahead, compared = table.ahead[:, 0].sum(axis=0), table.compared.sum(axis=0)
    for pair, signed, margin, significant in zip(
        table.pairs.tolist(),
        table.margins.mean.tolist(),
        table.pair_confidence.margin(table.margins).tolist(),
        table.pair_confidence.significant(table.margins).tolist(),
        strict=True,
    ):
        (one, other), mean = pair if signed >= 0 else pair[::-1], abs(signed)
        low, high = max(mean - margin, -widest), min(mean + margin, widest)
        rates = _rates(ahead[one, other], ahead[other, one], compared[one, other])
        distinct = int(table.distinct[one, other]) or None
        yield Pair(
            names[one], names[other], mean, low, high, significant, distinct_games=distinct, **rates
        )


def _rates(wins: float, losses: float, games: float) -> dict[str, Any]:
    if not games:
        return {}
    won, drawn, lost = wins / games, max(0, 1 - (wins + losses) / games), losses / games
    return {"win_rate": float(won), "draw_rate": float(drawn), "loss_rate": float(lost)}


def _elo(table: Crosstable, seed: int) -> dict[str, np.ndarray]:
    if not table.compared.any():
        return {}
    confidence = table.confidence
    wins, amounts = table.ahead.swapaxes(0, 1)
    draws = table.compared - wins - wins.swapaxes(1, 2)
    # A win counts by its amount: a tight poker player loses most hands, and wins the chips.
    scores = (draws / 2 + amounts * wins.sum() / (amounts.sum() or 1)) * table.counted
    rating = ratings.elo(scores.sum(axis=0) * (1 if confidence.batches else _EXACT_GAMES))
    if not confidence.batches:
        return {"elo": rating, "elo_low": rating, "elo_high": rating}
    if confidence.batches == 1:
        return {"elo": rating}
    error = ratings.elo_error(scores[table.compared.any(axis=(1, 2))], stream(seed, "bootstrap"))
    margin = confidence.width * error
    return {"elo": rating, "elo_low": rating - margin, "elo_high": rating + margin}


def _by_equilibrium(table: Crosstable) -> dict[str, np.ndarray]:
    """Nash averaging and alpha-rank, if every two entrants have met."""
    count = len(table.games)
    if count < 2 or len(table.pairs) < count * (count - 1) // 2:
        return {}
    margins = np.zeros((count, count))
    margins[*table.pairs.T] = table.margins.mean.round(12)
    weights, average = ratings.nash_average(margins - margins.T)
    shares = ratings.alpha_rank(margins - margins.T)
    return {"nash_average": average, "nash_weight": weights, "alpha_rank": shares}

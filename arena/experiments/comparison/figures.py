"""A comparison's figures."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from arena.experiments.comparison.estimates import interquartile
from arena.experiments.comparison.groups import FinishedRun
from arena.experiments.comparison.ranking import RankedGroup
from arena.experiments.results import score_in
from arena.selfplay.output.metrics import EXPLOITABILITY
from arena.tournament.report.drawing import blank, label, ranges

MOST_CURVES = 10
_MOST_RANGES = 40
_POINTS = 60


def curves(groups: Mapping[str, Sequence[FinishedRun]], measure: str) -> Figure:
    figure = blank(3.4 + 0.2 * -(-len(groups) // 3))
    by_games, by_time = figure.subplots(1, 2, sharey=True)
    for axes, axis in (by_games, "games"), (by_time, "seconds"):
        lines = []
        for runs in groups.values():
            at, (middle, low, high) = band(runs, axis, measure)
            lines += axes.plot(at, middle, marker="o" if len(at) == 1 else "")
            axes.fill_between(at, low, high, color=lines[-1].get_color(), alpha=0.18, linewidth=0)
        axes.set_xlabel(f"{axis} of training")
        axes.grid(alpha=0.2)
    by_games.xaxis.set_major_formatter(EngFormatter(sep=""))
    by_games.set_ylabel(label(measure))
    if measure == EXPLOITABILITY and 0 < by_games.dataLim.y0 < by_games.dataLim.y1 / 20:
        by_games.set_yscale("log")
        by_games.yaxis.set_major_formatter("{x:g}")
        by_games.yaxis.set_minor_formatter("")
    figure.legend(lines, map(label, groups), loc="outside lower center", ncols=3, frameon=False)
    return figure


def band(runs: Sequence[FinishedRun], axis: str, measure: str) -> tuple[np.ndarray, np.ndarray]:
    """Up to the end of the longest run. One that has ended keeps its last score."""
    places = [[row[axis] for row in run.metrics] for run in runs]
    first, last = max(each[0] for each in places), max(each[-1] for each in places)
    at = np.unique(np.linspace(first, last, _POINTS))
    scores = [
        np.interp(at, place, [score_in(row, measure) for row in run.metrics])
        for place, run in zip(places, runs, strict=True)
    ]
    return at, interquartile(np.array(scores), 300)


def intervals(standings: Sequence[RankedGroup]) -> Figure:
    shown = standings[:_MOST_RANGES]
    figures = [
        (s.score, s.score, s.score) if s.low is None else (s.score, s.low, s.high) for s in shown
    ]
    return ranges([label(each.name) for each in shown], figures, shown[0].measure, zero=False)


def importance(shares: Mapping[str, float]) -> Figure:
    figure = blank(0.9 + 0.3 * len(shares))
    axes = figure.add_subplot()
    axes.barh(range(len(shares)), list(shares.values()), tick_label=list(map(label, shares)))
    axes.set(xlabel="importance", xlim=(0, 1))
    axes.invert_yaxis()
    return figure

"""A comparison's figures."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from arena.experiments.comparison.estimates import interquartile
from arena.experiments.comparison.groups import FinishedRun
from arena.experiments.comparison.ranking import RankedGroup
from arena.experiments.results import score_in
from arena.selfplay.output.metrics import EXPLOITABILITY
from arena.tournament.report.drawing import blank, label, legend_below, named_rows, ranges

MOST_CURVES = 10
_MOST_RANGES = 40
_POINTS = 60
Band = tuple[np.ndarray, np.ndarray]
"""Places on an axis; and at each, the middle, the low end and the high end."""


def curves(groups: Mapping[str, Sequence[FinishedRun]], measure: str, narrow: bool) -> Figure:
    columns = 1 if narrow else 3 if max(map(len, groups)) < 28 else 2
    figure = blank((5 if narrow else 3.4) + 0.22 * -(-len(groups) // columns), narrow)
    panels = figure.subplots(*((2, 1) if narrow else (1, 2)), sharey=True)
    for axes, axis in zip(panels, ("games", "seconds"), strict=True):
        _draw(axes, [band(runs, axis, measure) for runs in groups.values()], axis)
        axes.locator_params("x", nbins=5)
    return _labelled(figure, groups, measure, columns)


def paper_curves(bands: Mapping[str, Band], axis: str, measure: str, title: str) -> Figure:
    """As wide as a column of text, with the first `MOST_CURVES` bands."""
    names = list(bands)[:MOST_CURVES]
    figure = Figure((5.0, 3.2 + 0.2 * -(-len(names) // 2)), layout="constrained")
    _draw(axes := figure.add_subplot(), [bands[name] for name in names], axis)
    axes.set_title(textwrap.fill(label(title, 110), 55), fontsize="medium")
    return _labelled(figure, names, measure, 2 if max(map(len, names)) < 24 else 1)


def _draw(axes: Axes, bands: Iterable[Band], axis: str) -> None:
    for at, (middle, low, high) in bands:
        (line,) = axes.plot(at, middle, marker="o" if len(at) == 1 else "")
        axes.fill_between(at, low, high, color=line.get_color(), alpha=0.18, linewidth=0)
    axes.set_xlabel(f"{axis} of training")
    axes.grid(alpha=0.2)
    if axis != "seconds":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _labelled(figure: Figure, names: Iterable[str], measure: str, columns: int) -> Figure:
    first = figure.axes[0]
    first.set_ylabel(label(measure))
    if measure == EXPLOITABILITY and 0 < first.dataLim.y0 < first.dataLim.y1 / 20:
        first.set_yscale("log")
        first.yaxis.set_major_formatter("{x:g}")
        first.yaxis.set_minor_formatter("")
    legend_below(figure, names, columns)
    return figure


def band(runs: Sequence[FinishedRun], axis: str, measure: str) -> Band:
    """Up to the end of the longest run. One that has ended keeps its last score."""
    places = [[row[axis] for row in run.metrics] for run in runs]
    first, last = max(each[0] for each in places), max(each[-1] for each in places)
    at = np.unique(np.linspace(first, last, _POINTS))
    scores = [
        np.interp(at, place, [score_in(row, measure) for row in run.metrics])
        for place, run in zip(places, runs, strict=True)
    ]
    return at, interquartile(np.array(scores), 300)


def intervals(standings: Sequence[RankedGroup], narrow: bool) -> Figure:
    shown = standings[:_MOST_RANGES]
    figures = [
        (s.score, s.score, s.score) if s.low is None else (s.score, s.low, s.high) for s in shown
    ]
    return ranges(
        [label(each.name) for each in shown], figures, shown[0].measure, narrow, zero=False
    )


def importance(shares: Mapping[str, float], narrow: bool) -> Figure:
    figure, axes = named_rows(list(map(label, shares)), "importance", narrow)
    axes.barh(range(len(shares)), list(shares.values()), 0.25 if narrow else 0.8)
    axes.set_xlim(0, 1)
    return figure

"""A tournament's figures, as SVG."""

import io
import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from arena.tournament.results import Tournament

_STYLE: Any = {
    "svg.fonttype": "none",  # text stays text, in the reader's own fonts
    "svg.hashsalt": "arena",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a94a3",
}
_INK = "#1f5fa8"
_LONGEST_LABEL = 36


def drawings(result: Tournament) -> dict[str, str]:
    """Those that this tournament has, by name."""
    rows, unit = result.standings, f"{result.payoff_unit} per game"
    names = [_label(row.name) for row in rows]
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figures = {"standings": _ranges(names, [(r.mean, r.low, r.high) for r in rows], unit)}
        if result.pairs:
            figures["heat_map"] = _heat_map(result, names, unit)
        if rows[0].elo_low is not None:
            figures["ratings"] = _ranges(
                names, [(r.elo, r.elo_low, r.elo_high) for r in rows], "Elo"
            )
        if any(entrant.run for entrant in result.entrants):
            figures["progress"] = _progress(result, unit)
        return {name: _svg(figure) for name, figure in figures.items()}


def margins(result: Tournament) -> np.ndarray:
    """Row against column, in the order of the standings. NaN where they did not meet."""
    place = {row.name: at for at, row in enumerate(result.standings)}
    table = np.full((len(place), len(place)), np.nan)
    for pair in result.pairs:
        table[place[pair.name], place[pair.rival]] = pair.mean
        table[place[pair.rival], place[pair.name]] = -pair.mean
    return table


def _ranges(names: list[str], figures: Sequence[tuple[Any, ...]], unit: str) -> Figure:
    figure, (mean, low, high) = _figure(0.9 + 0.3 * len(names)), np.transpose(figures)
    axes, places = figure.add_subplot(), range(len(names))
    axes.axvline(0, color="#c5cbd3", linewidth=1)
    axes.hlines(places, low, high, color=_INK, linewidth=5, alpha=0.35)
    axes.plot(mean, places, "o", color=_INK, markersize=5)
    axes.set_yticks(places, names)
    axes.set(xlabel=f"{unit}, with 95% intervals", ylim=(len(names) - 0.5, -0.5))
    axes.grid(axis="y", alpha=0.2)
    return figure


def _heat_map(result: Tournament, names: list[str], unit: str) -> Figure:
    figure, table = _figure(max(4, 1.5 + 0.25 * len(names))), margins(result)
    axes, widest = figure.add_subplot(), np.nanmax(table) or 1
    cells = axes.pcolormesh(table, cmap="RdBu", vmin=-widest, vmax=widest)
    places = np.arange(len(names)) + 0.5
    axes.set_yticks(places, [f"{name}  {at}" for at, name in enumerate(names, 1)])
    axes.set_xticks(places, map(str, range(1, len(names) + 1)))
    axes.invert_yaxis()
    figure.colorbar(cells, label=f"the row's {result.pair_measure}, {unit}")
    return figure


def _progress(result: Tournament, unit: str) -> Figure:
    figure, rows = _figure(3.6), {row.name: row for row in result.standings}
    axes, runs = figure.add_subplot(), defaultdict(list)
    for entrant in result.entrants:
        if entrant.run:
            row = rows[entrant.name]
            runs[entrant.run].append((entrant.trained_games, row.mean, row.low, row.high))
    for points in runs.values():
        games, mean, low, high = np.transpose(sorted(points))
        axes.plot(games, mean, marker="o", markersize=4)
        axes.fill_between(games, low, high, alpha=0.2)
    axes.legend(axes.lines, map(_label, runs), frameon=False)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="games of training", ylabel=f"{unit}, against the field")
    axes.grid(alpha=0.2)
    return figure


def _figure(height: float) -> Figure:
    return Figure((8.5, height), layout="constrained")


def _label(name: str) -> str:
    """A path's end tells more than its start. XML has no control characters."""
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    return name if len(name) <= _LONGEST_LABEL else "…" + name[1 - _LONGEST_LABEL :]


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()

"""A tournament's figures, as SVG."""

from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure

from arena.tournament.report.drawing import blank, label, ranges, styled, svg
from arena.tournament.results import Tournament


def drawings(result: Tournament) -> dict[str, str]:
    """Those that this tournament has, by name."""
    rows, unit = result.standings, f"{result.payoff_unit} per game"
    names = [label(row.name) for row in rows]
    with styled():
        figures = {"standings": ranges(names, [(r.mean, r.low, r.high) for r in rows], unit)}
        if result.pairs:
            figures["heat_map"] = _heat_map(result, names, unit)
        if rows[0].elo_low is not None:
            figures["ratings"] = ranges(
                names, [(r.elo, r.elo_low, r.elo_high) for r in rows], "Elo"
            )
        if any(entrant.run for entrant in result.entrants):
            figures["progress"] = _progress(result, unit)
        return {name: svg(figure) for name, figure in figures.items()}


def margins(result: Tournament) -> np.ndarray:
    """Row against column, in the order of the standings. NaN where they did not meet."""
    place = {row.name: at for at, row in enumerate(result.standings)}
    table = np.full((len(place), len(place)), np.nan)
    for pair in result.pairs:
        table[place[pair.name], place[pair.rival]] = pair.mean
        table[place[pair.rival], place[pair.name]] = -pair.mean
    return table


def _heat_map(result: Tournament, names: list[str], unit: str) -> Figure:
    figure, table = blank(max(4, 1.5 + 0.25 * len(names))), margins(result)
    axes, widest = figure.add_subplot(), np.nanmax(table) or 1
    cells = axes.pcolormesh(table, cmap="RdBu", vmin=-widest, vmax=widest)
    places = np.arange(len(names)) + 0.5
    axes.set_yticks(places, [f"{name}  {at}" for at, name in enumerate(names, 1)])
    axes.set_xticks(places, map(str, range(1, len(names) + 1)))
    axes.invert_yaxis()
    figure.colorbar(cells, label=f"the row's {result.pair_measure}, {unit}")
    return figure


def _progress(result: Tournament, unit: str) -> Figure:
    figure, rows = blank(3.6), {row.name: row for row in result.standings}
    axes, runs = figure.add_subplot(), defaultdict(list)
    for entrant in result.entrants:
        if entrant.run:
            row = rows[entrant.name]
            runs[entrant.run].append((entrant.trained_games, row.mean, row.low, row.high))
    for points in runs.values():
        games, mean, low, high = np.transpose(sorted(points))
        axes.plot(games, mean, marker="o", markersize=4)
        axes.fill_between(games, low, high, alpha=0.2)
    axes.legend(axes.lines, map(label, runs), frameon=False)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="games of training", ylabel=f"{unit}, against the field")
    axes.grid(alpha=0.2)
    return figure

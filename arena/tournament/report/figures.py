"""A tournament's figures, as SVG."""

from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure

from arena.tournament.report.drawing import INK, blank, label, ranges, styled, svg
from arena.tournament.results import Standing, Tournament


def drawings(result: Tournament) -> dict[str, str]:
    """Those that this tournament has, by name."""
    rows, unit = result.standings, f"{result.payoff_unit} per game"
    names = [label(row.name) for row in rows]
    with styled():
        ordering = [_ordering(row) for row in rows]
        figures = {"standings": ranges(names, ordering, f"{unit}{_against(result)}")}
        if result.pairs:
            figures["heat_map"] = _heat_map(result, names, unit)
        if rows[0].elo_low is not None:
            ratings = [(row.elo, row.elo_low, row.elo_high) for row in rows]
            figures["ratings"] = ranges(names, ratings, "Elo")
        if rows[0].exploitability is not None:
            figures["exploitability"] = _exploitability(result, unit)
        if any(entrant.run for entrant in result.entrants):
            figures["progress"] = _progress(result, unit)
        return {name: svg(figure) for name, figure in figures.items()}


def letters(place: int) -> str:
    """A to Z, then AA: a row's key in the head-to-head table. A number would read as a rank."""
    return (letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def _ordering(row: Standing) -> tuple[float | None, ...]:
    """The figure that orders the standings, and its interval."""
    if row.against_first is None:
        return row.mean, row.low, row.high
    return row.against_first, row.against_first_low, row.against_first_high


def _against(result: Tournament) -> str:
    return f", against {label(result.entrants[0].name)}" if result.pairing == "gauntlet" else ""


def _heat_map(result: Tournament, names: list[str], unit: str) -> Figure:
    place = {row.name: at for at, row in enumerate(result.standings)}
    table = np.full((len(names), len(names)), np.nan)  # it stays NaN where two did not meet
    for pair in result.pairs:
        table[place[pair.name], place[pair.rival]] = pair.mean
        table[place[pair.rival], place[pair.name]] = -pair.mean
    figure = blank(max(4, 1.5 + 0.25 * len(names)))
    axes, widest = figure.add_subplot(), np.nanmax(table) or 1
    cells = axes.pcolormesh(table, cmap="RdBu", vmin=-widest, vmax=widest)
    places = np.arange(len(names)) + 0.5
    axes.set_yticks(places, [f"{name}  {letters(at)}" for at, name in enumerate(names)])
    axes.set_xticks(places, map(letters, range(len(names))))
    axes.invert_yaxis()
    figure.colorbar(cells, label=f"the row's {result.pair_measure}, {unit}")
    return figure


def _exploitability(result: Tournament, unit: str) -> Figure:
    ranked = sorted((row.exploitability or 0.0, label(row.name)) for row in result.standings)
    values, names = zip(*ranked, strict=True)
    figure, places = blank(0.9 + 0.3 * len(names)), range(len(names))
    axes = figure.add_subplot()
    axes.bar_label(axes.barh(places, values, 0.6, color=INK), fmt="%.3f", padding=4)
    axes.set_yticks(places, names)
    axes.set(xlabel=f"exploitability, in {unit}: lower is better", ylim=(len(names) - 0.5, -0.5))
    axes.margins(x=0.1)
    return figure


def _progress(result: Tournament, unit: str) -> Figure:
    figure, rows = blank(3.6), {row.name: row for row in result.standings}
    axes, runs = figure.add_subplot(), defaultdict(list)
    for entrant in result.entrants:
        if entrant.run:
            runs[entrant.run].append((entrant.trained_games, *_ordering(rows[entrant.name])))
    for points in runs.values():
        games, mean, low, high = np.transpose(sorted(points))
        axes.plot(games, mean, marker="o", markersize=4)
        axes.fill_between(games, low, high, alpha=0.2)
    axes.legend(axes.lines, map(label, runs), frameon=False)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="games of training", ylabel=unit + (_against(result) or ", against the field"))
    axes.grid(alpha=0.2)
    return figure

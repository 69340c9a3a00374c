"""A tournament's figures, as SVG."""

import textwrap
from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from arena.core.pages.render import Picture
from arena.tournament.report.drawing import (
    INK,
    blank,
    label,
    legend_below,
    named_rows,
    picture,
    ranges,
    styled,
    svg,
)
from arena.tournament.results import Standing, Tournament


def drawings(result: Tournament) -> dict[str, Picture]:
    """Those that this tournament's page has, by name."""
    rows, unit = result.standings, f"{result.payoff_unit} per game"
    names = [label(row.name) for row in rows]
    with styled():
        ordering = [_ordering(row) for row in rows]
        figures = {"standings": picture(ranges, names, ordering, f"{unit}{_against(result)}")}
        if rows[0].elo_low is not None:
            ratings = [(row.elo, row.elo_low, row.elo_high) for row in rows]
            figures["ratings"] = picture(ranges, names, ratings, "Elo")
        if rows[0].exploitability is not None:
            figures["exploitability"] = picture(_exploitability, result, unit)
        if any(entrant.run for entrant in result.entrants):
            figures["progress"] = picture(_progress, result, unit)
        return figures


def heat_map(result: Tournament) -> str:
    """The page has a table in its place."""
    names = [label(row.name) for row in result.standings]
    with styled():
        return svg(_heat_map(result, names, f"{result.payoff_unit} per game"))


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


def _exploitability(result: Tournament, unit: str, narrow: bool) -> Figure:
    ranked = sorted((row.exploitability or 0.0, label(row.name)) for row in result.standings)
    values, names = zip(*ranked, strict=True)
    figure, axes = named_rows(names, f"exploitability, in {unit}: lower is better", narrow)
    bars = axes.barh(range(len(names)), values, 0.25 if narrow else 0.6, color=INK)
    axes.bar_label(bars, fmt="%.3f", padding=4)
    axes.margins(x=0.2 if narrow else 0.1)
    return figure


def _progress(result: Tournament, unit: str, narrow: bool) -> Figure:
    rows, runs = {row.name: row for row in result.standings}, defaultdict(list)
    for entrant in result.entrants:
        if entrant.run:
            runs[entrant.run].append((entrant.trained_games, *_ordering(rows[entrant.name])))
    columns = 1 if narrow else 2
    figure = blank(3.4 + 0.22 * -(-len(runs) // columns), narrow)
    axes = figure.add_subplot()
    for points in runs.values():
        games, mean, low, high = np.transpose(sorted(points))
        axes.plot(games, mean, marker="o", markersize=4)
        axes.fill_between(games, low, high, alpha=0.2)
    legend_below(figure, runs, columns)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    measure = unit + (_against(result) or ", against the field")
    axes.set(xlabel="games of training", ylabel=textwrap.fill(measure, 36))
    axes.grid(alpha=0.2)
    return figure

"""A run's metrics as a picture."""

from pathlib import Path

import numpy as np

from arena.core.storage.files import replacing
from arena.selfplay.action_counts import MEAN, SHARE
from arena.selfplay.output.metrics import (
    AXES,
    EXPLOITABILITY,
    LEAD,
    MARGIN,
    PAYOFF,
    Row,
    columns_of,
)
from arena.selfplay.output.standing import brief_standing

_LEADS = "lead, with its 95% interval"
_SHARED = {LEAD: _LEADS, PAYOFF: "payoff", SHARE: "action shares", MEAN: "mean action"}
"""Panels, by the prefix of their columns."""
_ACROSS = 3


def draw_curves(path: Path, rows: list[Row], title: str, unit: str = "games") -> None:
    """A panel for each measure."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    panels: dict[str, dict[str, str]] = {}
    drawn = [column for column in columns_of(rows)[len(AXES) :] if not column.startswith(MARGIN)]
    for column in sorted(drawn, key=lambda column: not column.startswith(LEAD)):
        prefix = next(filter(column.startswith, _SHARED), column)
        label = column.removeprefix(prefix).lstrip("_")
        panels.setdefault(_SHARED.get(prefix, column), {})[column] = label
    down = -(-len(panels) // _ACROSS)
    # Margins are fixed, because working them out takes as long as the drawing.
    figure = Figure(figsize=(13, 0.5 + 2.8 * down))
    figure.subplots_adjust(0.06, 0.2 / down, 0.98, 1 - 0.28 / down, 0.25, 0.45)
    title = ": ".join(filter(None, [title, ", ".join(brief_standing(rows))]))
    figure.suptitle(title, y=1 - 0.04 / down, parse_math=False)
    for place, (name, columns) in enumerate(panels.items()):
        axes = figure.add_subplot(down, _ACROSS, place + 1)
        for column in columns:
            games = [row["games"] for row in rows if column in row]
            values = [row[column] for row in rows if column in row]
            (line,) = axes.plot(games, values, marker=".")
            if name == _LEADS:
                margins = [row.get(MARGIN + columns[column], 0) for row in rows if column in row]
                bounds = np.subtract(values, margins), np.add(values, margins)
                axes.fill_between(games, *bounds, color=line.get_color(), alpha=0.2, linewidth=0)
            if name == EXPLOITABILITY and 0 < min(values) < max(values) / 10:
                axes.set_yscale("log")
        axes.set_xlabel(unit)
        axes.set_title(name.replace("_", " "), y=1, parse_math=False)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3, which="both")
        if any(columns.values()):
            labels = [label or "self-play" for label in columns.values()]
            legend = axes.legend(axes.lines, labels, fontsize=7, ncols=1 + len(labels) // 8)
            for text in legend.get_texts():
                text.set_parse_math(False)
        if name == _LEADS:
            axes.axhline(0, color="black", linewidth=0.8)
    with replacing(path) as draft:
        figure.savefig(draft)

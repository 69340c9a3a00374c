"""A run's history: a row for each evaluation, as a table and as curves."""

import csv
import io
from pathlib import Path
from typing import TypeAlias

from arena.core.files import replacing, write_text
from arena.selfplay.judge import EXPLOITABILITY, PAYOFF

Row: TypeAlias = dict[str, float]
_AXES = ("games", "steps", "seconds")


def write_table(path: Path, rows: list[Row], first: tuple[str, ...] = _AXES) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, _columns(rows, first))
    writer.writeheader()
    writer.writerows(rows)
    write_text(path, text.getvalue())


def draw_curves(path: Path, rows: list[Row], title: str) -> None:
    """A panel for each measure. The payoffs against all baselines share one."""
    from matplotlib.figure import Figure

    panels: dict[str, list[str]] = {}
    for column in _columns(rows):
        if column not in _AXES:
            panels.setdefault(PAYOFF if column.startswith(PAYOFF) else column, []).append(column)
    figure = Figure(figsize=(9, 3 * ((len(panels) + 1) // 2)), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for place, (name, columns) in enumerate(panels.items()):
        axes = figure.add_subplot((len(panels) + 1) // 2, 2, place + 1)
        for column in columns:
            games, values = zip(
                *((r["games"], r[column]) for r in rows if column in r), strict=True
            )
            axes.plot(games, values, marker=".", label=column.removeprefix(f"{PAYOFF}_"))
            if name == EXPLOITABILITY and min(values) > 0:
                axes.set_yscale("log")
        axes.set(xlabel="games", title=name.replace("_", " "))
        axes.grid(alpha=0.3, which="both")
        if columns != [name]:
            for label in axes.legend().get_texts():
                label.set_parse_math(False)
    with replacing(path) as draft:
        figure.savefig(draft)


def _columns(rows: list[Row], first: tuple[str, ...] = _AXES) -> list[str]:
    return list(dict.fromkeys([*first, *(column for row in rows for column in row)]))

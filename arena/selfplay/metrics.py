"""A run's history: a row for each evaluation, as a table, as curves, and for TensorBoard."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from arena.core.errors import ArenaError, needing_extra
from arena.core.files import remove, replacing, write_text, writing
from arena.core.sheets import sheet
from arena.selfplay.conduct import MEAN, SHARE

Row: TypeAlias = dict[str, float]
EXPLOITABILITY = "exploitability"
PAYOFF = "payoff"
SHAPED = "shaped_reward"
TRUE_RETURN, VALUE_LOST = "true_return", "value_lost"
_SCORES = EXPLOITABILITY, PAYOFF, SHAPED, TRUE_RETURN, VALUE_LOST
_AXES = ("games", "steps", "seconds", "progress")
_SHARED = {PAYOFF: "payoff", SHARE: "action shares", MEAN: "mean action"}  # panels, by prefix
_ACROSS = 3


def scores_in(row: Row) -> Row:
    return {name: row[name] for name in row if name.startswith(_SCORES)}


def write_table(path: Path, rows: list[Row], first: tuple[str, ...] = _AXES) -> None:
    write_text(path, sheet(_columns(rows, first), rows))


def read_table(path: Path) -> list[Row]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [
                {name: float(cell) for name, cell in row.items() if cell}
                for row in csv.DictReader(file)
            ]
        if not all(axis in row for row in rows for axis in _AXES):
            raise ValueError(f"each row needs {', '.join(_AXES)}")
    except (OSError, ValueError, TypeError, csv.Error) as error:
        raise ArenaError(
            f"Cannot read {path}: {error}. `arena resume {path.parent}` writes it again."
        ) from error
    return rows


def draw_curves(path: Path, rows: list[Row], title: str, counts: str = "games") -> None:
    """A panel for each measure."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    panels: dict[str, dict[str, str]] = {}
    for column in _columns(rows)[len(_AXES) :]:
        prefix = next(filter(column.startswith, _SHARED), column)
        label = column.removeprefix(prefix).lstrip("_")
        panels.setdefault(_SHARED.get(prefix, column), {})[column] = label
    down = -(-len(panels) // _ACROSS)
    # Margins are fixed, because working them out takes as long as the drawing.
    figure = Figure(figsize=(13, 0.5 + 2.8 * down))
    figure.subplots_adjust(0.06, 0.2 / down, 0.98, 1 - 0.28 / down, 0.25, 0.45)
    figure.suptitle(title, y=1 - 0.04 / down, parse_math=False)
    for place, (name, columns) in enumerate(panels.items()):
        axes = figure.add_subplot(down, _ACROSS, place + 1)
        for column in columns:
            games, values = zip(
                *((r["games"], r[column]) for r in rows if column in r), strict=True
            )
            axes.plot(games, values, marker=".")
            if name == EXPLOITABILITY and 0 < min(values) < max(values) / 10:
                axes.set_yscale("log")
        axes.set_xlabel(counts)
        axes.set_title(name.replace("_", " "), y=1, parse_math=False)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3, which="both")
        if any(columns.values()):
            labels = [label or "self-play" for label in columns.values()]
            legend = axes.legend(axes.lines, labels, fontsize=7, ncols=1 + len(labels) // 8)
            for text in legend.get_texts():
                text.set_parse_math(False)
    with replacing(path) as draft:
        figure.savefig(draft)


def board_writer() -> Any:
    with needing_extra("tensorboard", "train.tensorboard"):
        from torch.utils.tensorboard import SummaryWriter
    return SummaryWriter


@contextmanager
def tensorboard(folder: Path | None, rows: list[Row]) -> Iterator[Callable[[Row], None]]:
    """Gives the function that logs a row. The log starts afresh from the rows so far."""
    if folder is None:
        yield lambda _: None
        return
    for earlier in folder.glob("events.out.tfevents.*"):
        remove(earlier)
    with writing(folder):
        writer = board_writer()(str(folder))

    def log(row: Row) -> None:
        with writing(folder):
            for name, value in row.items():
                writer.add_scalar(name, value, int(row["steps"]))
            writer.flush()

    try:
        for row in rows:
            log(row)
        yield log
    finally:
        with writing(folder):
            writer.close()


def _columns(rows: list[Row], first: tuple[str, ...] = _AXES) -> list[str]:
    return list(dict.fromkeys([*first, *(column for row in rows for column in row)]))

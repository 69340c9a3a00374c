"""A run's history: a row for each evaluation, as a table and for TensorBoard."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from arena.core.errors import ArenaError, needing_extra
from arena.core.storage.files import MAX_LOG_BYTES, read_text, remove, write_text, writing
from arena.core.storage.sheets import sheet

Row: TypeAlias = dict[str, float]
EXPLOITABILITY = "exploitability"
PAYOFF = "payoff"
LEAD, MARGIN = "lead_over_", "margin_over_"
"""Before a rival's name: the lead over it, and half of that lead's 95% interval."""
SHAPED = "shaped_reward"
TRUE_RETURN, VALUE_LOST = "true_return", "value_lost"
_SCORES = EXPLOITABILITY, PAYOFF, SHAPED, TRUE_RETURN, VALUE_LOST
AXES = ("games", "steps", "seconds", "progress")


def scores_in(row: Row) -> Row:
    return {name: row[name] for name in row if name.startswith(_SCORES)}


def write_table(path: Path, rows: list[Row], first: tuple[str, ...] = AXES) -> None:
    write_text(path, sheet(columns_of(rows, first), rows))


def read_table(path: Path) -> list[Row]:
    remedy = f"`arena resume {path.parent}` writes it again."
    table = csv.DictReader(read_text(path, MAX_LOG_BYTES, remedy).splitlines())
    try:
        rows = [{name: float(cell) for name, cell in row.items() if cell} for row in table]
        if not all(axis in row for row in rows for axis in AXES):
            raise ValueError(f"each row needs {', '.join(AXES)}")
    except (ValueError, TypeError, csv.Error) as error:
        raise ArenaError(f"Cannot read {path}: {error}. {remedy}") from error
    return rows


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


def columns_of(rows: list[Row], first: tuple[str, ...] = AXES) -> list[str]:
    return list(dict.fromkeys([*first, *(column for row in rows for column in row)]))

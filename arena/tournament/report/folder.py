"""The report's folder."""

import csv
import dataclasses
import io
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arena.core.archive import Format
from arena.core.errors import ArenaError
from arena.core.files import cannot_write, locked, user_path, write_text
from arena.tournament.results import Pair, Standing, Tournament

RESULTS = Format("arena tournament", 1)
_MARKER = ".arena-report"
_FIGURES = ("standings", "heat_map", "ratings", "progress")
_FILES = ("index.html", "results.json", "standings.csv", "pairs.csv", "figures")


class ReportFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.matches = path, path / "matches"

    def write(self, result: Tournament) -> None:
        from arena.tournament.report.figures import drawings  # which imports matplotlib
        from arena.tournament.report.page import page

        document = RESULTS.stamp(dataclasses.asdict(result))
        write_text(self.path / "results.json", json.dumps(document, indent=2) + "\n")
        write_text(self.path / "standings.csv", _sheet(Standing, document["standings"]))
        write_text(self.path / "pairs.csv", _sheet(Pair, document["pairs"]))
        figures = drawings(result)
        for name in _FIGURES:
            path = self.path / "figures" / f"{name}.svg"
            write_text(path, figures[name]) if name in figures else path.unlink(missing_ok=True)
        write_text(self.path / "index.html", page(result, figures))


@contextmanager
def opened_report(path: str | os.PathLike[str]) -> Iterator[ReportFolder]:
    """A folder that is no report yet must not hold a file that a report would overwrite."""
    folder = ReportFolder(user_path(path))
    marker = folder.matches / _MARKER
    for name in () if os.path.lexists(marker) else _FILES:
        if os.path.lexists(folder.path / name):
            raise ArenaError(
                f"{folder.path / name} is in the way, and is no part of an earlier report. Write "
                "the report to another folder."
            )
    try:
        folder.matches.mkdir(parents=True, exist_ok=True)
        marker.touch()
    except OSError as error:
        raise cannot_write(folder.path, error) from error
    with locked(folder.matches, f"Another tournament is writing to {folder.path}. Wait for it."):
        yield folder


def _sheet(kind: type, rows: Sequence[dict[str, Any]]) -> str:
    """The fields that hold one value."""
    nested = ("clearly_above", "big_blinds_per_100")
    columns = [field.name for field in dataclasses.fields(kind) if field.name not in nested]
    text = io.StringIO()
    csv.writer(text).writerows([columns, *([_inert(row[key]) for key in columns] for row in rows)])
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell

"""The report's folder."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from arena.core.storage.archive import Format
from arena.core.storage.files import (
    PathLike,
    claim,
    discard_drafts,
    locked,
    remove,
    user_path,
    write_text,
)
from arena.core.storage.sheets import sheet
from arena.tournament import summary
from arena.tournament.results import Pair, Standing, Tournament

RESULTS = Format("arena tournament", 1)
_MARKER = ".arena-report"
_FIGURES = ("standings", "heat_map", "ratings", "exploitability", "progress")
_FILES = ("index.html", "results.json", "standings.csv", "pairs.csv", "figures")


class ReportFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.matches = path, path / "matches"

    def write(self, result: Tournament) -> None:
        from arena.tournament.report.figures import drawings, margins  # which import matplotlib

        document = dataclasses.asdict(result)
        RESULTS.write_json(self.path / "results.json", document)
        write_text(self.path / "standings.csv", _sheet(Standing, document["standings"]))
        write_text(self.path / "pairs.csv", _sheet(Pair, document["pairs"]))
        figures = drawings(result)
        for name in _FIGURES:
            path = self.path / "figures" / f"{name}.svg"
            write_text(path, figures[name]) if name in figures else remove(path)
        write_text(self.path / "index.html", _page(result, figures, margins(result)))


@contextmanager
def opened_report(path: PathLike) -> Iterator[ReportFolder]:
    folder = ReportFolder(user_path(path))
    claim(folder.path, _FILES, folder.matches / _MARKER)
    with locked(folder.matches, f"Another tournament is writing to {folder.path}. Wait for it."):
        discard_drafts(folder.path / "figures")
        for name in _FILES:  # the folder may hold other work too
            discard_drafts(folder.path, f".{name}.*")
        yield folder


def _sheet(kind: type, rows: Sequence[dict[str, Any]]) -> str:
    """The fields that hold one value."""
    nested = ("clearly_above", "beaten_by", "big_blinds_per_100")
    columns = [field.name for field in dataclasses.fields(kind) if field.name not in nested]
    return sheet(columns, rows)


def _page(result: Tournament, figures: dict[str, str], margins: np.ndarray) -> str:
    from arena.tournament.report.figures import letters
    from arena.tournament.report.page import render

    pairs = {(pair.name, pair.rival): (pair, 1) for pair in result.pairs}
    pairs |= {(pair.rival, pair.name): (pair, -1) for pair in result.pairs}
    widest = np.nanmax(margins, initial=1e-12)
    values = {"result": result, "summary": summary, "pairs": pairs, "widest": widest}
    return render(__package__, "page.html", figures, letters=letters, **values)

"""The report's folder."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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
MATCHES = "matches"
_MARKER = ".arena-report"
_FIGURES = ("standings", "heat_map", "ratings", "exploitability", "progress")
_FILES = ("index.html", "results.json", "standings.csv", "pairs.csv", "figures")


@contextmanager
def opened_report(path: PathLike) -> Iterator[Path]:
    folder = user_path(path)
    claim(folder, _FILES, folder / MATCHES / _MARKER)
    with locked(folder / MATCHES, f"Another tournament is writing to {folder}. Wait for it."):
        discard_drafts(folder / "figures")
        for name in _FILES:  # the folder may hold other work too
            discard_drafts(folder, f".{name}.*")
        yield folder


def write_report(folder: Path, result: Tournament) -> None:
    from arena.core.pages.render import render
    from arena.tournament.report.figures import drawings, heat_map, letters  # with matplotlib

    document = dataclasses.asdict(result)
    RESULTS.write_json(folder / "results.json", document)
    write_text(folder / "standings.csv", _sheet(Standing, document["standings"]))
    write_text(folder / "pairs.csv", _sheet(Pair, document["pairs"]))
    figures = drawings(result)
    files = {name: figure.wide for name, figure in figures.items()}
    if result.pairs:
        files["heat_map"] = heat_map(result)
    for name in _FIGURES:
        path = folder / "figures" / f"{name}.svg"
        write_text(path, files[name]) if name in files else remove(path)
    pairs = {(pair.name, pair.rival): (pair, 1) for pair in result.pairs}
    pairs |= {(pair.rival, pair.name): (pair, -1) for pair in result.pairs}
    widest = max([1e-12, *(pair.mean for pair in result.pairs)])
    values = {"result": result, "summary": summary, "pairs": pairs, "widest": widest}
    page = render(__package__, "page.html", figures, letters=letters, **values)
    write_text(folder / "index.html", page)


def _sheet(kind: type, rows: Sequence[dict[str, Any]]) -> str:
    """The fields that hold one value."""
    nested = ("clearly_above", "beaten_by", "big_blinds_per_100")
    columns = [field.name for field in dataclasses.fields(kind) if field.name not in nested]
    return sheet(columns, rows)

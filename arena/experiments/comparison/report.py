"""A comparison, from folders of runs to a table and a page."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from arena.core.display import Displayed, Rows
from arena.core.errors import ArenaError
from arena.core.storage.archive import Format
from arena.core.storage.files import PathLike, claim, locked, user_path, write_text
from arena.core.storage.sheets import sheet
from arena.experiments.comparison.groups import FinishedRun, grouped
from arena.experiments.comparison.ranking import RankedGroup, matrix, ranked, verdict
from arena.experiments.search.findings import importance_in

COMPARISON = Format("arena comparison", 1)
_PAGE, _TABLE, _RESULTS = _FILES = "index.html", "standings.csv", "results.json"


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """What `arena.compare` gives."""

    standings: list[RankedGroup]
    """By task, best first."""
    importance: dict[str, dict[str, float]]
    """By the folder of each search among those given."""

    def _headline(self) -> str:
        return ", ".join(f"{each.name} {each.score:.4g}" for each in self.standings)

    def _rows(self) -> Rows:
        shown = "task", "rank", "name", "seeds", "score", "low", "high"
        return [{key: getattr(each, key) for key in shown} for each in self.standings]


def compare(folders: PathLike | Sequence[PathLike], report: PathLike | None = None) -> Comparison:
    """Rank finished runs, with intervals over their seeds.

    Args:
        folders: Run folders, and folders that hold them.
        report: A folder for an HTML report, and for a paper's tables and curves. Without it,
            nothing is written.

    Example:
        >>> run = arena.train("kuhn", "cfr", games=10, progress=False)
        >>> arena.compare(run.path).standings[0].measure
        'exploitability'
    """
    listed = [folders] if isinstance(folders, str | os.PathLike) else folders
    paths = list(map(user_path, listed))
    groups = grouped(paths)
    if not groups:
        raise ArenaError("There is no finished run to compare. `arena run` finishes a batch.")
    searches = {str(path): shares for path in paths if (shares := importance_in(path))}
    result = Comparison(ranked(groups), searches)
    if report is not None:
        from arena.experiments.comparison import paper  # which imports matplotlib

        claim(folder := user_path(report), _FILES + paper.FILES, folder / ".arena-comparison")
        claim(folder, paper.FILES, folder / ".arena-paper")  # which a report of 0.1.0 lacks
        with locked(folder, f"Another comparison is writing to {folder}. Wait for it."):
            _write(folder, result, groups)
    return result


def _write(folder: Path, result: Comparison, groups: dict[str, list[FinishedRun]]) -> None:
    from arena.core.pages.render import render
    from arena.experiments.comparison import figures, paper  # these import matplotlib
    from arena.tournament.report.drawing import picture, styled

    document, cells = asdict(result), matrix(result.standings)
    COMPARISON.write_json(folder / _RESULTS, document)
    columns = [field.name for field in fields(RankedGroup)]
    write_text(folder / _TABLE, sheet(columns, document["standings"]))
    tasks = {task: [each for each in result.standings if each.task == task] for task in cells}
    drawn = {}
    with styled():
        paper.write_for_paper(folder, tasks, groups)
        for task, standings in tasks.items():
            best = {each.name: groups[each.name] for each in standings[: figures.MOST_CURVES]}
            drawn[f"curves {task}"] = picture(figures.curves, best, standings[0].measure)
            if len(standings) > 1:
                drawn[f"scores {task}"] = picture(figures.intervals, standings)
        for path, shares in result.importance.items():
            drawn[f"importance {path}"] = picture(figures.importance, shares)
    algorithms = sorted({each.algorithm for each in result.standings})
    values = {"result": result, "tasks": tasks, "cells": cells, "algorithms": algorithms}
    values["verdicts"] = {task: verdict(standings) for task, standings in tasks.items()}
    page = render(__package__, "comparison.html", drawn, curves=figures.MOST_CURVES, **values)
    write_text(folder / _PAGE, page)

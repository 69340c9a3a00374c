"""What a paper needs of a comparison: its table in LaTeX, and its curves as PDF and as numbers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from arena.core.storage.files import replacing, write_text
from arena.core.storage.sheets import sheet
from arena.experiments.comparison import figures
from arena.experiments.comparison.groups import FinishedRun
from arena.experiments.comparison.ranking import RankedGroup

TABLE, POINTS = "standings.tex", "curves.csv"
AXES = ("games", "steps", "seconds")
FILES = (TABLE, POINTS, *(f"curves-{axis}.pdf" for axis in AXES))
_COLUMNS = ("task", "name", "axis", "at", "score", "low", "high")
_ESCAPES = str.maketrans(
    {each: f"\\{each}" for each in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # which a row's end would take for its option
)


def write_for_paper(
    folder: Path,
    tasks: Mapping[str, Sequence[RankedGroup]],
    groups: Mapping[str, Sequence[FinishedRun]],
) -> None:
    """A PDF has a page for each task. The CSV has the points of all groups' curves."""
    from matplotlib.backends.backend_pdf import PdfPages

    write_text(folder / TABLE, latex_table(tasks))
    rows = []
    for axis in AXES:
        with replacing(folder / f"curves-{axis}.pdf") as draft, PdfPages(draft) as pdf:
            for task, standings in tasks.items():
                measure = standings[0].measure
                bands = {s.name: figures.band(groups[s.name], axis, measure) for s in standings}
                pdf.savefig(figures.paper_curves(bands, axis, measure, task))
                for name, (at, band) in bands.items():
                    points = zip(at.tolist(), *band.tolist(), strict=True)
                    rows += [(task, name, axis, *point) for point in points]
    by_name = (dict(zip(_COLUMNS, row, strict=True)) for row in rows)
    write_text(folder / POINTS, sheet(_COLUMNS, by_name))


def latex_table(tasks: Mapping[str, Sequence[RankedGroup]]) -> str:
    """A `tabular` that needs no package. A winner is in bold."""
    lines = [r"\begin{tabular}{lrrcrrr}", r"\hline"]
    lines.append(r"Runs & Seeds & Score & 95\% interval & Games & Steps & Seconds \\")
    for task, standings in tasks.items():
        lines += [r"\hline", rf"\multicolumn{{7}}{{l}}{{\emph{{{_text(task)}}}}} \\"]
        for each in standings:
            score = rf"\mathbf{{{_number(each.score)}}}" if each.wins else _number(each.score)
            interval = "--"
            if each.low is not None and each.high is not None:
                interval = f"$[{_number(each.low)}, {_number(each.high)}]$"
            spent = f"{each.games:,} & {each.steps:,} & {each.seconds:,.1f}"
            lines.append(
                rf"{_text(each.name)} & {each.seeds} & ${score}$ & {interval} & {spent} \\"
            )
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


def _text(words: str) -> str:
    return "".join(each if each.isprintable() else "?" for each in words).translate(_ESCAPES)


def _number(value: float) -> str:
    digits, _, power = f"{value:.4g}".partition("e")
    return rf"{digits} \times 10^{{{int(power)}}}" if power else digits

"""Writes results.json into the README and the manual, between `<!-- bench: NAME -->` marks."""

import json
import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[1]
RESULTS = Path(__file__).with_name("results.json")
PAGES = ROOT / "README.md", ROOT / "docs" / "benchmarks.md"
_BLOCK = re.compile(r"(<!-- bench: (\S+) -->\n).*?(<!-- end -->)", re.S)


def markdown(cases):
    """A table's rows, and what was not measured."""
    rows = [row for case in cases.values() for row in case["rows"]]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [_line(columns), "|" + "---|" * len(columns)] if rows else []
    lines += [_line(row.get(column, "") for column in columns) for row in rows]
    for name, case in cases.items():
        if "skipped" in case:
            lines += ["", f"Not measured: {name}. {case['skipped']}"]
    return "\n".join(lines) + "\n"


def filled(page, results):
    def block(match):
        name = match[2]
        text = _machine(results) if name == "machine" else markdown(results["tables"][name])
        return f"{match[1]}\n{text}\n{match[3]}"

    return _BLOCK.sub(block, page)


def write_pages():
    results = json.loads(RESULTS.read_text("utf-8"))
    for path in PAGES:
        path.write_text(filled(path.read_text("utf-8"), results), "utf-8")


def _line(cells):
    return f"| {' | '.join(cells)} |"


def _machine(results):
    seconds = sum(
        case["seconds"] for table in results["tables"].values() for case in table.values()
    )
    text = f"These tables took {seconds / 60:.0f} minutes on {results['machine']}."
    return textwrap.fill(text, 100) + "\n"


if __name__ == "__main__":
    write_pages()

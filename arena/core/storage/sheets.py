"""Tables as CSV, in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

# Some spreadsheets take the wide forms of the signs too. In a batch file, `# ` starts a comment.
_FORMULA = re.compile(r"'*(\s*([-=+@\uff0d\uff1d\uff0b\uff20]|# )|[\t\r])")


def sheet(columns: Sequence[str], rows: Iterable[Mapping[str, Any]], delimiter: str = ",") -> str:
    text, lines = io.StringIO(), [columns, *([row.get(key) for key in columns] for row in rows)]
    csv.writer(text, delimiter=delimiter).writerows(map(_inert, line) for line in lines)
    return text.getvalue()


def unguarded(cell: str) -> str:
    """The text that `sheet` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

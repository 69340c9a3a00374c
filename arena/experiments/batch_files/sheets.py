"""A sheet as a spreadsheet saves it."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path

from arena.core.errors import ArenaError
from arena.core.storage.files import read_text
from arena.core.storage.sheets import unguarded
from arena.experiments.batch_files.keys import is_key, key_of

MAX_COLUMNS = 1000
_DELIMITERS = ",;\t|"
_ROWS_ABOVE = 50  # the most rows above the header
_LEADING = {"game", "env.class"}  # the second is URNAI's


def read_sheet(path: Path) -> tuple[str, dict[int, dict[str, str]]]:
    """Its delimiter; and by a spreadsheet's row number, the filled cells under their headings."""
    text = read_text(path)
    delimiter, start, header = _header(path, text)
    if len(header) > MAX_COLUMNS:
        raise ArenaError(f"{path} has more than {MAX_COLUMNS:,} columns, which is the limit.")
    keys, rows, number = list(map(key_of, header)), {}, start
    for key in filter(None, keys):
        if keys.count(key) > 1:
            raise ArenaError(f"{path}, row {start}: two columns are {key!r:.60}. Remove one.")
    try:
        for number, cells in islice(_rows(text, delimiter), start, None):
            filled = [cell.strip() for cell in cells if cell.strip()]
            if not filled or filled[0].startswith("# ") or cells == header:
                continue
            if _is_header(cells):
                raise ArenaError(
                    f"{path}, row {number} is a second header. Put all columns in row {start}."
                )
            for at, (key, cell) in enumerate(zip_longest(keys, cells, fillvalue="")):
                if cell.strip() and not key:
                    raise ArenaError(
                        f"{path}, row {number}, column {at + 1}: {cell!r:.60} has no heading. Add "
                        f'one, or put "quotes" around a cell that holds {delimiter!r}.'
                    )
            row = zip(header, map(str.strip, cells), strict=False)
            rows[number] = {heading: unguarded(cell) for heading, cell in row if cell}
        if any("\n" in cell for row in rows.values() for cell in row.values()):
            number = 0  # a stray quote may have swallowed rows, which only a strict reader tells
            for _ in _rows(text, delimiter, strict=True):
                number += 1
    except csv.Error as error:
        raise ArenaError(f"{path}, row {number + 1}: {error}. Check its quotes.") from None
    return delimiter, rows


def _header(path: Path, text: str) -> tuple[str, int, list[str]]:
    """The first row of keys, by the delimiter that gives the most. Above it is a title."""
    found = []
    for delimiter in _DELIMITERS:
        with suppress(csv.Error):
            for number, cells in islice(_rows(text, delimiter), _ROWS_ABOVE + 1):
                keys = _keys(cells)
                if keys & _LEADING:
                    found.append((sum(map(is_key, keys)), len(keys), delimiter, number, cells))
                if _is_header(cells):
                    break
    if not found:
        raise ArenaError(
            f"{path} has no header with a column game in its first {_ROWS_ABOVE} rows. Add a row "
            "such as: name,game,games"
        )
    return max(found, key=lambda each: each[:2])[2:]


def _keys(cells: list[str]) -> set[str]:
    return {key_of(cell[:200]) for cell in cells[: MAX_COLUMNS + 1]}


def _is_header(cells: list[str]) -> bool:
    """Whether a row has a game's column and another key. `Game` alone may be a title."""
    keys = _keys(cells) if any(cell.strip().lower() in _LEADING for cell in cells) else set()
    return len(keys & _LEADING) + sum(map(is_key, keys - _LEADING)) > 1


def _rows(text: str, delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="")
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    return enumerate(rows, 1)

"""Short reprs for results, and tables for a notebook."""

import html
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any, TypeAlias

Rows: TypeAlias = Sequence[Mapping[str, Any] | Any]
"""Dicts or dataclasses."""
_LONGEST_REPR, _MOST_ROWS = 300, 50


class Displayed:
    """A dataclass that derives from it needs `repr=False`."""

    def _headline(self) -> str:
        raise NotImplementedError

    def _rows(self) -> Rows:
        return ()

    def __repr__(self) -> str:
        headline = textwrap.shorten(self._headline(), _LONGEST_REPR, placeholder=" ...")
        return f"<{type(self).__name__}: {headline}>"

    def _repr_html_(self) -> str | None:
        rows = self._rows()
        if not rows:
            return None
        shown = [_plain_cells(row) for row in rows[:_MOST_ROWS]]
        columns = list(dict.fromkeys(name for row in shown for name in row))
        head = "".join(f"<th>{_text(name)}</th>" for name in columns)
        body = "".join(
            f"<tr>{''.join(f'<td>{_text(row.get(name))}</td>' for name in columns)}</tr>"
            for row in shown
        )
        more = f"<p>And {len(rows) - _MOST_ROWS:,} more rows.</p>" * (len(rows) > _MOST_ROWS)
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{table}{more}"


def _plain_cells(row: Any) -> dict[str, Any]:
    """Without those that are empty, or are tables themselves."""
    if is_dataclass(row):
        row = {each.name: getattr(row, each.name) for each in fields(row)}
    short = {name: value for name, value in row.items() if not isinstance(value, dict | tuple)}
    return {
        name: value for name, value in short.items() if not (value is None or is_dataclass(value))
    }


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1e4 else f"{value:,.0f}"
    return "" if value is None else html.escape(f"{value:,}" if type(value) is int else str(value))

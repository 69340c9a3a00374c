"""Results on standard output."""

import dataclasses
import json
import threading
import webbrowser
from collections.abc import Iterable, Sequence
from typing import Any, TextIO


def print_json(result: Any) -> None:
    print(json.dumps(dataclasses.asdict(result), indent=2))


def print_table(rows: Iterable[Sequence[str]], align: str, indent: str = "") -> None:
    """Plain columns that never cut or wrap a cell. `align` has a `<` or `>` for each."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, align, widths, strict=True)
        print(indent + "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip())


def printable(text: str) -> str:
    """A file's text, with its control characters spelled out."""
    return repr(text)[1:-1]


def invite(screen: TextIO, what: str, address: str) -> None:
    """To a page that is being served. A person at a terminal gets it opened."""
    print(f"{what} is at {address} until you press Ctrl-C.", file=screen, flush=True)
    if screen.isatty():
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

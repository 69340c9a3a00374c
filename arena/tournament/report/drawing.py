"""What the figures of all reports share."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

_STYLE: Any = {
    "svg.fonttype": "none",  # text stays text, in the reader's own fonts
    "pdf.fonttype": 42,  # journals refuse fonts of type 3
    "svg.hashsalt": "arena",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a94a3",
}
INK = "#1f5fa8"
_LONGEST_LABEL = 36


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        yield


def ranges(
    names: list[str], figures: Sequence[tuple[Any, ...]], unit: str, zero: bool = True
) -> Figure:
    figure, (mean, low, high) = blank(0.9 + 0.3 * len(names)), np.transpose(figures)
    axes, places = figure.add_subplot(), range(len(names))
    if zero:
        axes.axvline(0, color="#c5cbd3", linewidth=1)
    axes.hlines(places, low, high, color=INK, linewidth=5, alpha=0.35)
    axes.plot(mean, places, "o", color=INK, markersize=5)
    axes.set_yticks(places, names)
    axes.set(xlabel=f"{unit}, with 95% intervals", ylim=(len(names) - 0.5, -0.5))
    axes.grid(axis="y", alpha=0.2)
    return figure


def blank(height: float) -> Figure:
    return Figure((8.5, height), layout="constrained")


def label(name: str, longest: int = _LONGEST_LABEL) -> str:
    """A path's end tells more than its start. XML has no control characters."""
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    return name if len(name) <= longest else "…" + name[1 - longest :]


def svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()

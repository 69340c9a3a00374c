"""What the figures of all reports share."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from arena.core.pages.render import Picture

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
_WIDE, _NARROW = 8.5, 3.8  # inches
_NARROW_LINE = 40  # characters


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        yield


def ranges(
    names: list[str], figures: Sequence[tuple[Any, ...]], unit: str, narrow: bool, zero: bool = True
) -> Figure:
    places, (mean, low, high) = range(len(names)), np.transpose(figures)
    measure = f"{unit}, with 95% intervals" if (low < high).any() else unit
    figure, axes = named_rows(names, measure, narrow)
    if zero:
        axes.axvline(0, color="#c5cbd3", linewidth=1)
    axes.hlines(places, low, high, color=INK, linewidth=5, alpha=0.35)
    axes.plot(mean, places, "o", color=INK, markersize=5)
    axes.grid(axis="y", alpha=0.2)
    return figure


def named_rows(names: Sequence[str], measure: str, narrow: bool) -> tuple[Figure, Axes]:
    """With a row for each name, from 0 at the top. If narrow, a name stands above its row."""
    figure = blank(0.9 + (0.46 if narrow else 0.3) * len(names), narrow)
    axes = figure.add_subplot()
    axes.set_yticks(range(len(names)), [""] * len(names) if narrow else names)
    axes.set_ylim(len(names) - 0.5, -0.8 if narrow else -0.5)
    axes.set_xlabel(textwrap.fill(measure, _NARROW_LINE) if narrow else measure)
    if narrow:
        axes.locator_params("x", nbins=4)
        for place, name in enumerate(names):
            axes.text(0.02, place - 0.24, name, transform=axes.get_yaxis_transform(), clip_on=True)
    return figure, axes


def legend_below(figure: Figure, names: Iterable[str], columns: int) -> None:
    """For the lines of its first axes."""
    lines, labels = figure.axes[0].lines, map(label, names)
    figure.legend(lines, labels, loc="outside lower center", ncols=columns, frameon=False)


def blank(height: float, narrow: bool = False) -> Figure:
    return Figure((_NARROW if narrow else _WIDE, height), layout="constrained")


def picture(draw: Callable[..., Figure], *data: Any) -> Picture:
    """`draw` takes the data, and then whether the figure is narrow."""
    return Picture(svg(draw(*data, False)), svg(draw(*data, True)))


def label(name: str, longest: int = _LONGEST_LABEL) -> str:
    """A path's end tells more than its start. XML has no control characters."""
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    return name if len(name) <= longest else "…" + name[1 - longest :]


def svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()

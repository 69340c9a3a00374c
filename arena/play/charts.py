"""A policy's strategy as a picture: a grid of situations, each shared out among the moves."""

import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from arena.core.errors import ArenaError
from arena.core.policy import Policy
from arena.core.storage.files import PathLike, check_new, replacing, user_path
from arena.games.catalog import find_game
from arena.games.game import Game
from arena.play.advice import probabilities
from arena.play.table import PlayTable
from arena.play.ui import ui_of
from arena.play.ui.base import ChartPanel, GameUI, SituationText

_FORMATS = (".png", ".svg", ".pdf")
_CELL_WIDTH, _CELL_HEIGHT, _GAP = 0.62, 0.3, 0.05  # inches, and a share of a cell


def strategy(game: Game, policy: Policy) -> list[tuple[ChartPanel, np.ndarray]]:
    """Each panel with its probabilities, [rows, columns, actions]."""
    ui = ui_of(game)
    with closing(PlayTable(game, ui)) as table:

        def ask(situation: SituationText) -> np.ndarray:
            ui.stage(table, situation)
            return probabilities(policy, game.spec, table.decisions)

        grids = []
        for panel in ui.chart(table):
            means = [[np.mean(list(map(ask, cell)), axis=0) for cell in row] for row in panel.cells]
            grids.append((panel, np.array(means)))
    return grids


def draw_chart(policy: Policy, file: PathLike, name: str | None = None) -> Path:
    """In the game of that `name`, or else in the policy's own."""
    if not (name := name or policy.game):
        raise ArenaError(f"{policy.name} plays any game. Name one, as in --game leduc.")
    if ":" in name.partition("(")[0]:  # before a name from a file reaches another library
        raise ArenaError(
            f"{name} has no strategy chart. Only arena's own games have one. If the agent fits one "
            "of those, name it with --game."
        )
    game, path = find_game(name), user_path(file)
    if policy.spec and not game.spec.fits(policy.spec):
        game.spec.check_fits(policy.spec, policy.name)
    if path.suffix.lower() not in _FORMATS:
        raise ArenaError(f"A chart goes to a file that ends in {', '.join(_FORMATS)}, not {path}.")
    panels, colours = strategy(game, policy), _colours(ui_of(game))
    check_new(path)
    rows, columns = np.array([grid.shape[:2] for _, grid in panels]).T
    figure = Figure(layout="constrained")
    if all(panel.captions for panel, _ in panels):  # square grids, side by side
        figure.set_size_inches(7 * len(panels), 7.8)
        places = figure.subplots(1, len(panels), squeeze=False)
    else:
        longest = max(len(label) for panel, _ in panels for label in panel.rows)
        width = max(6, 0.6 + 0.08 * longest + _CELL_WIDTH * max(columns))
        figure.set_size_inches(width, 1.2 + sum(0.7 + _CELL_HEIGHT * rows))
        places = figure.subplots(len(panels), 1, squeeze=False, height_ratios=rows)
    for axes, (panel, grid) in zip(places.flat, panels, strict=True):
        _draw_panel(axes, panel, grid, colours)
    keys = [Patch(color=c, label=name) for c, name in zip(colours, game.spec.actions, strict=True)]
    figure.legend(handles=keys, loc="outside lower center", ncols=min(len(keys), 6), frameon=False)
    title = f"{policy.name} in {game.spec.name.partition('(')[0]}"
    figure.suptitle(title, parse_math=False, fontweight="bold", wrap=True)
    with replacing(path) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(draft, format=path.suffix[1:].lower(), dpi=120)
    return path


def _draw_panel(axes: Axes, panel: ChartPanel, grid: np.ndarray, colours: list[str]) -> None:
    rows, columns, _ = grid.shape
    boxes, faces = [], []
    for row, column in np.ndindex(rows, columns):
        edges = column + _GAP / 2 + (1 - _GAP) * np.append(0, grid[row, column].cumsum())
        top, bottom = row + _GAP, row + 1 - _GAP * (not panel.captions)
        for action in np.flatnonzero(grid[row, column]):
            left, right = edges[action : action + 2]
            boxes.append([(left, top), (right, top), (right, bottom), (left, bottom)])
            faces.append(colours[action])
        text = panel.captions[row][column] if panel.captions else f"{grid[row, column].max():.0%}"
        if text != "100%":
            axes.text(column + 0.5, row + 0.55, text, ha="center", va="center", size=8.5)
    axes.add_collection(PolyCollection(boxes, facecolors=faces, linewidths=0))
    axes.set_xticks(np.arange(len(panel.columns)) + 0.5, list(panel.columns))
    axes.set_yticks(np.arange(len(panel.rows)) + 0.5, list(panel.rows))
    axes.set(xlim=(0, columns), ylim=(rows, 0), frame_on=False)
    axes.set_title(panel.title, loc="left", size=11)
    axes.tick_params(length=0, labelsize=9, labeltop=True, labelbottom=False)


def _colours(ui: GameUI) -> list[str]:
    """By action."""
    others = [name for name in ui.spec.actions if name not in ui.chart_colours]
    scale, low, high = ui.chart_scale
    shades = colormaps[scale](np.linspace(low, high, len(others)), bytes=True)
    named = {name: f"#{bytes(shade[:3]).hex()}" for name, shade in zip(others, shades, strict=True)}
    named.update(ui.chart_colours)
    return [named[name] for name in ui.spec.actions]

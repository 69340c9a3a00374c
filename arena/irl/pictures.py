"""A learned reward beside the true one, and a policy on its map."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from arena.core.storage.files import replacing
from arena.games.learned_rewards.features import Native
from arena.games.learned_rewards.forms import Linear
from arena.games.learned_rewards.function import RewardFunction
from arena.games.world_model import Grid, WorldModel
from arena.tournament.report.drawing import styled

_ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_RARE = 0.05  # a chance that is not drawn
_MOST_LETTERED = 1000  # cells


def draw_reward(path: Path, model: WorldModel, reward: RewardFunction) -> None:
    """Each has its own scale: a policy tells nothing of a reward's size."""
    paid = {"Learned": reward.world().paid, "True": model.scores}
    game: Any = reward.game
    with styled():
        if grid := model.grid:
            figure, panels = _maps(grid, 2)
            for axes, name in zip(panels, paid, strict=True):
                title = f"{name} reward for entering a cell"
                _shade(
                    axes,
                    grid,
                    _on_entering(model, paid[name]),
                    title,
                    "RdYlGn",
                    norm=CenteredNorm(),
                )
        elif isinstance(reward.features.part, Native) and isinstance(reward.form, Linear):
            figure = Figure((9, 3.2), layout="constrained")
            weights = reward.parameters, game.true_weights
            for axes, name, shown in zip(figure.subplots(1, 2), paid, weights, strict=True):
                axes.bar_label(axes.bar(game.feature_names, shown), fmt="%.3g")
                axes.set(title=f"{name} weights", ymargin=0.15)
        else:
            figure = Figure((5.5, 4.5), layout="constrained")
            axes, going = figure.add_subplot(), model.legal & ~model.over[:, None]
            learned, true = (model.expected(each)[going] for each in paid.values())
            axes.plot(true, learned, ".", alpha=0.3, markersize=3)
            axes.set(xlabel="true", ylabel="learned", title="Expected reward of each move")
        _save(figure, path)


def draw_policy(path: Path, model: WorldModel, policy: np.ndarray) -> None:
    """An arrow's length is its action's chance."""
    grid = model.grid
    assert grid
    with styled():
        figure, (axes,) = _maps(grid, 1)
        visits = model.visits(model.flow(policy), model.start)
        _shade(
            axes, grid, visits, "The agent's moves, and its visits in a game", "Blues", alpha=0.6
        )
        for action, word in enumerate(grid.actions):
            chance = (policy[:, action] * ~model.over)[grid.states]
            rows, columns = np.nonzero(chance > _RARE)
            if word in _ARROWS:
                right, down = 0.45 * np.outer(_ARROWS[word], chance[rows, columns])
                axes.quiver(
                    columns, rows, right, down, angles="xy", units="xy", scale=1, width=0.04
                )
            else:
                for row, column in zip(rows, columns, strict=True):
                    axes.text(column, row + 0.1, word, ha="center", va="top", fontsize=8)
        _save(figure, path)


def _on_entering(model: WorldModel, paid: np.ndarray) -> np.ndarray:
    """[states]: the mean over the legal moves that lead there, or NaN."""
    flow, there = model.flow(model.legal & ~model.over[:, None]), model.transitions.indices
    total, weight = (np.bincount(there, each, model.states) for each in (flow * paid, flow))
    return np.divide(total, weight, out=np.full(model.states, np.nan), where=weight > 0)


def _maps(grid: Grid, count: int) -> tuple[Figure, Any]:
    rows, columns = grid.states.shape
    wide = columns > 1.5 * rows
    width = 9 if wide else 5.2
    height = (width - 1.2) * min(rows / columns, 2) + 0.7
    size = (width, height * count) if wide else (width * count, height)
    figure = Figure(size, layout="constrained")
    return figure, figure.subplots(*((count, 1) if wide else (1, count)), squeeze=False).ravel()


def _shade(
    axes: Any, grid: Grid, by_state: np.ndarray, title: str, colours: str, **look: Any
) -> None:
    axes.set_facecolor("#d9dde3" if np.isnan(by_state[grid.states]).any() else "white")
    axes.figure.colorbar(axes.imshow(by_state[grid.states], colours, **look), shrink=0.8)
    axes.set(title="\n".join(filter(None, (title, grid.caption))), xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    for row, column in np.argwhere(grid.marks != "")[:_MOST_LETTERED]:
        axes.text(column - 0.42, row - 0.42, grid.marks[row, column], va="top", weight="bold")


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft)

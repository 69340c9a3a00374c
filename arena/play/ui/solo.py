"""The UI of a one-player game with an engine: its observation in numbers, and any map."""

from collections.abc import Mapping

import numpy as np

from arena.games.game import Game
from arena.play.moves import Move
from arena.play.table import View
from arena.play.ui.base import GameUI, Scene, as_text


class SoloUI(GameUI):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        from arena.games.world_model import optional_model  # scipy is slow to import

        model = optional_model(game)
        self._grid = model.grid if model else None

    def moves(self, view: View, legal: list[int]) -> list[Move]:
        if self._grid:
            return [Move(action, self._grid.actions[action]) for action in legal]
        return super().moves(view, legal)

    def scene(self, views: Mapping[int, View]) -> Scene:
        obs = self.spec.unpack(np.array(views[0]["obs"], self.spec.obs_dtype))
        arrays = obs if isinstance(obs, dict) else {"state": obs}
        lines = [f"{name}: {_spelled(arrays[name])}" for name in arrays]
        if self._grid and not self._grid.caption:  # it has every state
            cells = np.where(self._grid.marks == "", ".", self._grid.marks)
            lines += map(" ".join, np.where(self._grid.states == obs.argmax(), "@", cells))
        return {"text": "\n".join(lines)}


def _spelled(array: np.ndarray) -> str:
    """A discrete observation is kept one-hot, and is shown as its number."""
    if array.dtype == np.uint8 and array.ndim == 1 < len(array) and array.sum() == 1:
        return f"{array.argmax()} of 0 to {len(array) - 1}"
    return "\n" * (array.ndim > 1) + as_text(array)

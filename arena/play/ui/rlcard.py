"""RLCard's games, as they describe themselves."""

from collections.abc import Mapping

from arena.play.table import View
from arena.play.ui.base import GameUI, Scene


class RLCardUI(GameUI):
    def scene(self, views: Mapping[int, View]) -> Scene:
        """Some of them give a waiting seat nothing but the numbers that it last observed."""
        waits = next(iter(views.values())).keys() == {"obs", "legal"}
        return {"text": ""} if waits else super().scene(views)

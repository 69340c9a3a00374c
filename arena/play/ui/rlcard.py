"""RLCard's games, as they describe themselves."""

from collections.abc import Mapping

import numpy as np

from arena.games.cards import spelled
from arena.play.table import View
from arena.play.ui.base import GameUI, Scene

_GIN_PLANES = ("your hand", "upcard", "earlier discards", "known to be the rival's")
_GIN_DECK = [rank + suit for suit in "shdc" for rank in "A23456789TJQK"]


class RLCardUI(GameUI):
    def scene(self, views: Mapping[int, View]) -> Scene:
        """Some of them give a waiting seat nothing but the numbers that it last observed."""
        waits = next(iter(views.values())).keys() == {"obs", "legal"}
        return {"text": ""} if waits else super().scene(views)


class RLCardGinRummyUI(RLCardUI):
    """It has no text of its own, so the cards are read from the planes of its observation."""

    def scene(self, views: Mapping[int, View]) -> Scene:
        planes = zip(_GIN_PLANES, next(iter(views.values()))["obs"], strict=False)
        held = {name: [_GIN_DECK[card] for card in np.flatnonzero(plane)] for name, plane in planes}
        return {"text": "\n".join(f"{name}: {spelled(held[name]) or 'none'}" for name in held)}

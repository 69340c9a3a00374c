"""How each game is shown to people, and how they type its moves."""

import pkgutil

from arena.games.engines.compiled.game import CompiledGame
from arena.games.game import Game
from arena.play.ui.base import GameUI
from arena.play.ui.rlcard import RLCardUI
from arena.play.ui.solo import SoloUI

_UIS = {
    "kuhn": "small_poker:KuhnUI",
    "leduc": "small_poker:LeducUI",
    "nolimit-holdem": "holdem:HoldemUI",
    "limit-holdem": "holdem:HoldemUI",
    "blackjack": "blackjack:BlackjackUI",
    "liars-dice": "liars_dice:LiarsDiceUI",
    "doudizhu": "doudizhu:DouDizhuUI",
    "uno": "uno:UnoUI",
}


def ui_of(game: Game) -> GameUI:
    game = getattr(getattr(game, "reward", None), "game", game)  # without a learned reward
    name = game.spec.name.partition("(")[0]
    home = getattr(game.view, "__module__", "") if isinstance(game, CompiledGame) else ""
    if name in _UIS and str(home).startswith("arena."):
        return pkgutil.resolve_name(f"{__name__}.{_UIS[name]}")(game)
    if name == "rlcard:doudizhu":
        return pkgutil.resolve_name(f"{__name__}.doudizhu:RLCardDouDizhuUI")(game)
    if name.startswith("rlcard:"):
        return RLCardUI(game)
    return SoloUI(game) if is_solo(game) else GameUI(game)


def is_solo(game: Game) -> bool:
    """Whether it is a `SoloGame`, without the wait for Gymnasium's import."""
    return hasattr(game, "rendering")

"""How people speak of each game. A game without a dialect of its own gets the plain one."""

import pkgutil

from arena.games.engines.compiled.game import CompiledGame
from arena.games.game import Game
from arena.play.ui.plain import GameUI
from arena.play.ui.rlcard import RLCard
from arena.play.ui.solo import Solo

_UIS = {
    "kuhn": "small_poker:Kuhn",
    "leduc": "small_poker:Leduc",
    "nolimit-holdem": "holdem:Holdem",
    "limit-holdem": "holdem:Holdem",
    "blackjack": "blackjack:Blackjack",
    "liars-dice": "liars_dice:LiarsDice",
    "doudizhu": "doudizhu:DouDizhu",
    "uno": "uno:Uno",
}


def ui_of(game: Game) -> GameUI:
    game = getattr(getattr(game, "reward", None), "game", game)  # without a learned reward
    name = game.spec.name.partition("(")[0]
    home = getattr(game.view, "__module__", "") if isinstance(game, CompiledGame) else ""
    if name in _UIS and str(home).startswith("arena."):
        return pkgutil.resolve_name(f"{__name__}.{_UIS[name]}")(game)
    if name == "rlcard:doudizhu":
        return pkgutil.resolve_name(f"{__name__}.doudizhu:InRLCard")(game)
    if name.startswith("rlcard:"):
        return RLCard(game)
    return Solo(game) if is_solo(game) else GameUI(game)


def is_solo(game: Game) -> bool:
    """Whether it is a `SoloGame`, without the wait for Gymnasium's import."""
    return hasattr(game, "rendering")

"""How each game is shown to people, and how they type its moves."""

from pkgutil import resolve_name

from arena.games.game import Game, extras_of, hooks_of
from arena.play.ui.base import GameUI
from arena.play.ui.solo import SoloUI


def ui_of(game: Game) -> GameUI:
    """The one that the game names, or else one that fits any game."""
    game = getattr(getattr(game, "reward", None), "game", game)  # without a learned reward
    if own := hooks_of(game).ui:
        return resolve_name(own)(game)
    return SoloUI(game) if is_solo(game) else GameUI(game)


def is_solo(game: Game) -> bool:
    """Whether it is a `SinglePlayerGame`, without the wait for Gymnasium's import."""
    return extras_of(game).renders

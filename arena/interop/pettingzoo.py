"""Games to and from PettingZoo, which is an extra."""

from collections.abc import Callable, Sequence
from typing import Any

from arena.core.errors import ArenaError
from arena.games.adapters.pettingzoo.catalog import adapt, import_pettingzoo
from arena.games.game import Game


def to_pettingzoo(game: str | Game) -> Any:
    """A turn-based environment whose agents are `player_0`, `player_1` and so on."""
    import_pettingzoo()
    from arena.interop.pettingzoo_env import TableEnv

    return TableEnv(game)


def from_pettingzoo(make_env: Callable[[], Any], name: str, *, teams: Sequence[int] = ()) -> Game:
    """A game from a function that makes a turn-based or a parallel environment."""
    if not callable(make_env):
        raise ArenaError("Each table needs its own environment. Pass a function that makes one.")
    return adapt(make_env, name, teams)

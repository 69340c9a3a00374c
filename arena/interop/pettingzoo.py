"""Games to and from PettingZoo, which is an extra."""

from collections.abc import Callable, Sequence
from typing import Any

from arena.core.errors import ArenaError
from arena.games.adapters.pettingzoo.catalog import adapt, import_pettingzoo
from arena.games.game import Game


def to_pettingzoo(game: str | Game) -> Any:
    """A turn-based PettingZoo environment, whose agents are `player_0`, `player_1` and so on.

    Each observes a dict of `observation` and `action_mask`. It needs the extra `pettingzoo`.

    Args:
        game: A name or a game object.

    Example:
        >>> arena.to_pettingzoo("leduc").possible_agents
        ['player_0', 'player_1']
    """
    import_pettingzoo()
    from arena.interop.pettingzoo_env import TableEnv

    return TableEnv(game)


def from_pettingzoo(make_env: Callable[[], Any], name: str, *, teams: Sequence[int] = ()) -> Game:
    """A game from a PettingZoo environment.

    Args:
        make_env: A function that makes a new turn-based or parallel environment each time.
        name: Of the game. Register the game under it to resume its runs.
        teams: The side of each agent, counted from 0. By default each plays for itself.

    Example:
        >>> game = arena.from_pettingzoo(lambda: arena.to_pettingzoo("kuhn"), "their-kuhn")
    """
    if not callable(make_env):
        raise ArenaError("Each table needs its own environment. Pass a function that makes one.")
    return adapt(make_env, name, teams)

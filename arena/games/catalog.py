"""Finding a game by its name, with any learned reward around it."""

import platform
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

from arena.core.version import __version__
from arena.games.game import Game
from arena.games.registry import LIBRARIES, make_game, split_learned_reward

if TYPE_CHECKING:
    from arena.games.world_model import WorldModel

_version = cache(version)


def find_game(game: str | Game) -> Game:
    """The game with this name, under its canonical name. A game object passes through."""
    if isinstance(game, Game):
        return game
    name, reward = split_learned_reward(game)
    if reward is None:
        return make_game(name)
    from arena.games.learned_rewards.rewarded import rewarded  # scipy is slow to import

    return rewarded(make_game(name), reward)


def may_have_tree(name: str) -> bool:
    """Judged by the name alone, since making a game may start an engine, or open files."""
    prefix, colon, _ = name.partition("(")[0].partition(":")
    return not colon or prefix.strip() == "openspiel"


def world_model(game: str | Game) -> "WorldModel":
    """A one-player game's states, where each action leads, and what it pays.

    Args:
        game: The maze, or a Gymnasium game that has the tables of toy text.

    Example:
        >>> arena.world_model("gym:FrozenLake-v1").states
        17
    """
    from arena.games.world_model import required_model

    return required_model(find_game(game), "Planning")


def current_versions(game: str) -> dict[str, str]:
    adapted = filter(None, [LIBRARIES.get(game.partition(":")[0])])
    versions = {name: _version(name) for name in ("torch", "numpy", "numba", *adapted)}
    return {"arena": __version__, **versions, "machine": platform.machine()}

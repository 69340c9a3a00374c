"""Games by name."""

import copy
import dataclasses
import inspect
from collections.abc import Callable
from typing import Any

from pydantic import create_model

from arena.core.errors import ArenaError
from arena.core.literals import format_name, parse_name
from arena.core.registry import Registry
from arena.core.settings import Settings
from arena.games.game import Game

GAMES: Registry[Callable[..., Game]] = Registry(
    "game",
    {
        "kuhn": "arena.games.kuhn:kuhn",
        "leduc": "arena.games.leduc:leduc",
    },
)


def find_game(game: str | Game) -> Game:
    """The game with this name, under its canonical name. A game object passes through."""
    if isinstance(game, Game):
        return game
    if not isinstance(game, str):
        raise ArenaError(f"{game!r} is neither a game nor a game's name, such as 'leduc'.")
    name, given = parse_name(game)
    options = dict(options_of(name).checked(given, f"{name} option"))
    made = GAMES.get(name)(**options)
    if not isinstance(made, Game):
        raise ArenaError(f"The function registered as {name!r} returned {made!r}, not a game.")
    named = copy.copy(made)
    named.spec = dataclasses.replace(made.spec, name=format_name(name, options))
    return named


def options_of(name: str) -> type[Settings]:
    """A game's options are the parameters of the function that makes it."""
    fields: dict[str, Any] = {
        parameter.name: (
            Any if parameter.annotation is parameter.empty else parameter.annotation,
            ... if parameter.default is parameter.empty else parameter.default,
        )
        for parameter in inspect.signature(GAMES.get(name), eval_str=True).parameters.values()
    }
    return create_model("Options", __base__=Settings, **fields)

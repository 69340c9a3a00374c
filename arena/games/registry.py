"""The registered games and the adapted libraries, and making a game from its name."""

import copy
import dataclasses
import inspect
import os
import re
from collections.abc import Callable
from enum import Enum
from importlib import import_module
from pathlib import PurePath
from types import ModuleType
from typing import Any

from pydantic import ConfigDict, PydanticUserError, create_model

from arena.core.errors import ArenaError, unknown
from arena.core.literals import bounded, format_name, parse_name
from arena.core.registry import Registry
from arena.core.settings import Settings
from arena.games.game import NAMED_IF_SET, Game, extras_of

GAMES: Registry[Callable[..., Game]] = Registry(
    "game",
    {
        "kuhn": "arena.games.builtin.kuhn:kuhn",
        "leduc": "arena.games.builtin.leduc:leduc",
        "nolimit-holdem": "arena.games.builtin.holdem.game:nolimit_holdem",
        "limit-holdem": "arena.games.builtin.holdem.game:limit_holdem",
        "flop-holdem": "arena.games.builtin.holdem.flop:flop_holdem",
        "blackjack": "arena.games.builtin.blackjack:blackjack",
        "liars-dice": "arena.games.builtin.liars_dice:liars_dice",
        "doudizhu": "arena.games.builtin.doudizhu.game:doudizhu",
        "uno": "arena.games.builtin.uno:uno",
        "hearts": "arena.games.builtin.hearts.game:hearts",
        "spades": "arena.games.builtin.spades.game:spades",
        "gin-rummy": "arena.games.builtin.gin_rummy.game:gin_rummy",
        "maze": "arena.games.builtin.maze:maze",
        "connect-four": "arena.games.builtin.connect_four:connect_four",
        "othello": "arena.games.builtin.othello:othello",
        "phantom-ttt": "arena.games.builtin.phantom:phantom_ttt",
        "dark-hex": "arena.games.builtin.phantom:dark_hex",
    },
    "Another library's game has a prefix, as in openspiel:chess or rlcard:uno.",
)
LIBRARIES = {
    "openspiel": "open_spiel",
    "rlcard": "rlcard",
    "pettingzoo": "pettingzoo",
    "gym": "gymnasium",
    "doom": "vizdoom",
    "sc2": "pysc2-evolved",
    "deeprts": "",
}
"""By the prefix of its games' names, each library's package, if it has one."""
SELF_CONTAINED = ("openspiel", "rlcard", "doom", "sc2", "deeprts")
"""The libraries whose games use no other package's code."""
_SLOTS = {"state", "actions", "reward"}
_LEARNED = re.compile(r"[(,] *reward *= *\[? *learned\b")


class _Options(Settings):
    # They have no source, and pydantic would search every module for it.
    model_config = ConfigDict(use_attribute_docstrings=False)


def library(name: str) -> ModuleType:
    """Its `load(text)` makes the game named after the colon, and `listing()` describes each."""
    if name not in LIBRARIES:
        raise unknown("library of games", name, LIBRARIES)
    return import_module(f"arena.games.adapters.{name}.catalog")


def make_game(game: str) -> Game:
    """From a name without a learned reward. `find_game` takes any."""
    if ":" in game.partition("(")[0]:
        prefix, _, rest = bounded(game).partition(":")
        return library(prefix.strip()).load(rest.strip())
    name, given = parse_name(game)
    if name not in GAMES.names() and os.path.lexists(name):
        raise ArenaError(
            f"{name} is a file or a folder, where a game's name belongs, such as leduc. The game "
            "comes first, and `arena games` lists them."
        )
    return _registered(name, given)


def split_learned_reward(game: object) -> tuple[str, Any]:
    """The name without its learned reward; and the spelling of that reward, or None."""
    if not isinstance(game, str):
        raise ArenaError(f"{game!r} is neither a game nor a game's name, such as 'leduc'.")
    if not (_LEARNED.search(bounded(game)) and "reward" in parse_name(game)[1]):
        return game, None
    name, options = parse_name(game)
    reward = options.pop("reward")
    return format_name(name, options), reward


def _registered(name: str, given: dict[str, Any]) -> Game:
    known, kind = options_of(name), f"{name} option"
    parts = {slot: given[slot] for slot in given if slot in _SLOTS - known.model_fields.keys()}
    options = dict(known.checked({key: given[key] for key in given if key not in parts}, kind))
    made = GAMES.get(name)(**options)
    if not isinstance(made, Game):
        raise ArenaError(f"The function registered as {name!r} returned {made!r}, not a game.")
    named: Any = copy.copy(made)
    typed = {key: _as_typed(value) for key, value in options.items()}
    for key, field in known.model_fields.items():
        if NAMED_IF_SET in field.metadata and options[key] == field.default:
            del typed[key]
    named.spec = dataclasses.replace(made.spec, name=format_name(name, typed))
    if extras_of(named).takes_parts:
        return named.registered_as(name, typed, parts)
    if parts:
        known.checked(given, kind)  # refuses them
    return named


def _as_typed(option: Any) -> Any:
    """In a form that a name can be read back from."""
    if isinstance(option, Enum):
        return option.value
    return str(option) if isinstance(option, PurePath) else option


def options_of(name: str) -> type[Settings]:
    """A game's options are the parameters of the function that makes it."""
    try:
        return create_model("Options", __base__=_Options, **_fields(GAMES.get(name)))
    except (NameError, PydanticUserError) as error:
        raise ArenaError(
            f"The options of {name} cannot be checked: {str(error).partition('. ')[0]}. Annotate "
            "its function's parameters with types that a name can hold, such as int or list[str]."
        ) from None


def _fields(make: Callable[..., Game]) -> dict[str, Any]:
    return {
        parameter.name: (
            Any if parameter.annotation is parameter.empty else parameter.annotation,
            ... if parameter.default is parameter.empty else parameter.default,
        )
        for parameter in inspect.signature(make, eval_str=True).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }

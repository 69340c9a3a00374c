"""What tells two games of one name apart: the user's code, constants and files behind it."""

import sys
from collections.abc import Iterator
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from arena.core.code.bytecode import closure_values, is_arenas
from arena.core.code.fingerprint import content_hash, is_installed
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.python.game import PythonGame
from arena.games.game import Game
from arena.games.registry import GAMES, LIBRARIES

_NAMED_IN_FULL = ("gymnasium.", "ale_py")
_SPELLED = (bool, int, float, str, type(None))


def game_fingerprint(game: Game) -> str:
    """It is empty where the name says all: in arena's own games, and in the adapted libraries'."""
    name = game.spec.name.partition("(")[0]
    cataloged = GAMES.is_built_in(name) or name.partition(":")[0] in LIBRARIES
    digests = set()
    for given in _given(game, set()):
        digest, users = content_hash(given, _gym_entry)
        if users or (callable(given) and not cataloged):
            digests.add(digest)
        digests.update(_unnamed_in_entry(given))
    if cataloged and not digests:
        return ""
    limits: list[Any] = [game.blank] if isinstance(game, CompiledGame) else []
    limits += [game.move_limit] if isinstance(game, CompiledGame | PythonGame) else []
    sizes = game.spec.seats, len(game.spec.actions), game.spec.obs_shape, game.spec.teams
    return content_hash((sorted(digests), limits, sizes))[0]


def _given(value: Any, seen: set[int]) -> Iterator[Any]:
    """All that arena's objects hold and that is not arena's, however those are put together."""
    if id(value) in seen or isinstance(value, bool | int | float | None):
        return
    seen.add(id(value))
    if isinstance(value, dict) and not _is_users_kind(value):
        inner = list(value.values())
    elif isinstance(value, tuple | list) and not _is_users_kind(value):
        inner = list(value)
    elif isinstance(value, partial) and is_arenas(value.func):
        inner = [*value.args, *value.keywords.values()]
    elif isinstance(value, MethodType) and is_arenas(value):
        inner = [value.__self__]
    elif isinstance(value, FunctionType) and is_arenas(value):
        inner = closure_values(value)
    elif isinstance(value, type) and is_arenas(value):
        inner = []
    elif is_arenas(type(value)):
        inner = [
            each for name, each in getattr(value, "__dict__", {}).items() if _defines(value, name)
        ]
    else:
        yield value
        return
    for each in inner:
        yield from _given(each, seen)


def _defines(holder: Any, attribute: str) -> bool:
    """What a class computes and caches is no part of a definition, and nor is a game's name."""
    return attribute not in ("spec", "_compiled") and not hasattr(
        getattr(type(holder), attribute, None), "func"
    )


def _is_users_kind(container: Any) -> bool:
    return type(container) not in (dict, tuple, list) and not is_arenas(type(container))


def _gym_entry(text: str) -> Any:
    """Of an id, as in `lambda: gymnasium.make("Mine-v0")`."""
    return getattr(sys.modules.get("gymnasium"), "registry", {}).get(text)


def _unnamed_in_entry(entry: Any) -> Iterator[str]:
    """A game's name leaves out an entry's options that it cannot spell, and its package's code."""
    if entry is not _gym_entry(str(getattr(entry, "id", ""))):
        return
    point = entry.entry_point
    module = point.partition(":")[0] if isinstance(point, str) else str(point.__module__)
    unspelled = [option for option in entry.kwargs.values() if not isinstance(option, _SPELLED)]
    if not module.startswith(_NAMED_IN_FULL):
        file = getattr(sys.modules.get(module), "__file__", None)
        yield content_hash((entry, file if file and is_installed(file) else None))[0]
    elif module.startswith("gymnasium.") and (unspelled or entry.additional_wrappers):
        yield content_hash(entry)[0]

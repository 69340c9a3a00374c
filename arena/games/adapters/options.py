"""Checking options for a library that knows them only by their defaults."""

import inspect
import sys
from collections.abc import Container, Mapping
from typing import Any

from arena.core.errors import ArenaError, unknown

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def signature_options(
    game: str,
    given: Mapping[str, Any],
    creator: Any,
    registered: Mapping[str, Any],
    extra: Mapping[str, Any],
    hidden: Container[str],
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The defaults of a class or function, and the `given` options checked against them.

    `registered` values replace the signature's defaults, and `extra` adds options of its own.
    """
    # A generic class would show the signature of its `__new__`.
    function = inspect.getattr_static(creator, "__init__") if isinstance(creator, type) else creator
    listed = inspect.signature(function).parameters.values()
    defaults = {
        each.name: registered.get(each.name, each.default)
        for each in listed
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        and each.name != "self"
        and each.name not in hidden
    } | dict(extra)
    # A default of 0 may stand for any number, unless its annotation says otherwise.
    numbers = {p.name for p in listed if p.annotation is p.empty or "float" in str(p.annotation)}
    # What the signature does not show is left for the environment to take or refuse.
    unlisted = given if any(each.kind is each.VAR_KEYWORD for each in listed) else {}
    return defaults, like_defaults(game, given, {**unlisted, **defaults}, numbers)


def like_defaults(
    game: str, given: Mapping[str, Any], defaults: Mapping[str, Any], numbers: Container[str] = ()
) -> dict[str, Any]:
    """The `given` options, each of its default's type. Those in `numbers` may be floats too."""
    options = dict(given)
    for key, value in given.items():
        if key not in defaults:
            raise unknown(f"{game} option", key, defaults)
        kind = type(defaults[key])
        if kind is int and type(value) is float and key in numbers:
            continue
        if kind is float and type(value) is int:
            if abs(value) > sys.float_info.max:
                raise ArenaError(f"The {game} option {key} is too large. Give a smaller number.")
            options[key] = float(value)
        elif kind is str and type(value) in (int, float):
            options[key] = str(value)
        elif kind in _KINDS and type(value) is not kind:
            raise ArenaError(f"The {game} option {key} must be {_KINDS[kind]}, not {value!r:.80}.")
    return options

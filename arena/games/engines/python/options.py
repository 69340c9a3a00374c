"""Checking options for a library that knows them only by their defaults."""

import sys
from collections.abc import Iterable, Mapping
from inspect import Parameter
from typing import Any

from arena.core.errors import ArenaError, unknown

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def like_defaults(
    game: str,
    given: Mapping[str, Any],
    defaults: Mapping[str, Any],
    signature: Iterable[Parameter] = (),
) -> dict[str, Any]:
    """The `given` options, each of its default's type.

    In a Python `signature`, a default of 0 may stand for any number, unless it is annotated.
    """
    options = dict(given)
    numbers = {p.name for p in signature if p.annotation is p.empty or "float" in str(p.annotation)}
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

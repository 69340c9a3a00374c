"""What an object holds, and which of that arena was given."""

import gc
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from types import FunctionType, MethodType, ModuleType
from typing import Any, Protocol, runtime_checkable

from arena.core.code.bytecode import closure_values, is_arenas


@runtime_checkable
class Defined(Protocol):
    """An object of arena's that says what it is, in terms that no upgrade changes."""

    def definition(self) -> Any:
        """What a fingerprint takes in place of its attributes; or None, if it cannot tell."""


def reachable(roots: Iterable[Any], enters: Callable[[Any], bool]) -> Iterator[Any]:
    """The roots, and all that is held by the objects that the walk `enters`. Nearest first."""
    waiting, seen = list(roots), set()
    for value in waiting:  # it grows
        if id(value) not in seen:
            seen.add(id(value))
            yield value
            waiting += _held_by(value) if enters(value) else ()


def given(*roots: Any) -> Iterator[Any]:
    """The data and the other people's objects in arena's own, however those are put together.

    Plain numbers are left out, and a `Defined` object stays whole.
    """
    for value in reachable(roots, _is_wrapping):
        if not (_is_wrapping(value) or isinstance(value, bool | int | float | None)):
            yield value


def attributes(value: Any) -> dict[str, Any]:
    """Without those that it computes and caches."""
    return {
        name: each
        for name, each in getattr(value, "__dict__", {}).items()
        if not isinstance(getattr(type(value), name, None), cached_property)
    }


def _is_wrapping(value: Any) -> bool:
    """Whether it is a plain container, or a function, class or object of arena's."""
    if isinstance(value, partial):
        return is_arenas(value.func)
    if isinstance(value, FunctionType | MethodType | type):
        return is_arenas(value)
    if is_arenas(type(value)):
        return not isinstance(value, Defined)
    return type(value) in (dict, tuple, list)


def _held_by(value: Any) -> Iterable[Any]:
    if isinstance(value, type | ModuleType):
        return ()
    if isinstance(value, FunctionType):
        return closure_values(value)
    if is_arenas(type(value)) and hasattr(value, "__dict__"):
        return attributes(value).values()
    return [each for each in gc.get_referents(value) if each is not type(value)]

"""Names for games, learners and the like. A stored name is only ever looked up here."""

import inspect
import pkgutil
import re
from collections import defaultdict
from functools import cache
from typing import Any, Generic, TypeVar

from arena.core.errors import ArenaError, unknown

T = TypeVar("T")
_resolve = cache(pkgutil.resolve_name)
REGISTERED: dict[str, dict[str, Any]] = defaultdict(dict)
"""All that users have registered, by kind and name. A task takes it along to its worker."""


class Registry(Generic[T]):
    """Built-in entries are `module:attribute` paths, imported on first use."""

    def __init__(self, kind: str, built_in: dict[str, str], hint: str = "") -> None:
        self.kind, self._built_in, self._hint = kind, built_in, hint

    def names(self) -> list[str]:
        return [*self._built_in, *REGISTERED[self.kind]]

    def is_built_in(self, name: str) -> bool:
        return name in self._built_in

    def add(self, name: str, entry: T) -> None:
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][\w.-]*", name):
            raise ArenaError(
                f"{name!r} cannot name a {self.kind}: start with a letter, and use letters, "
                "digits, '-', '_' and '.'."
            )
        if name in self._built_in:
            raise ArenaError(f"{name!r} is a built-in {self.kind}. Choose another name.")
        REGISTERED[self.kind][name] = entry

    def get(self, name: str) -> T:
        if name in self._built_in:
            return _resolve(self._built_in[name])
        if name in REGISTERED[self.kind]:
            return REGISTERED[self.kind][name]
        hint = "Your own needs arena.register(...), or --plugin FILE on the command line."
        raise unknown(self.kind, name, self.names(), f"{self._hint} {hint}".strip())


def summary_of(entry: object) -> str:
    """The first line of its docstring, by which a listing describes it."""
    return inspect.cleandoc(entry.__doc__ or "").partition("\n")[0]

"""Names for games, learners and the like. A stored name is only ever looked up here."""

import pkgutil
import re
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar

from arena.core.errors import ArenaError, unknown

T = TypeVar("T")
_resolve = cache(pkgutil.resolve_name)


class Registry(Generic[T]):
    """Built-in entries are `module:attribute` paths, imported on first use."""

    _all: ClassVar[dict[str, "Registry[Any]"]] = {}
    _waiting: ClassVar[dict[str, dict[str, Any]]] = {}  # for registries that are not yet imported

    def __init__(self, kind: str, built_in: dict[str, str], hint: str = "") -> None:
        self.kind, self._hint = kind, hint
        self._built_in = built_in
        self._added: dict[str, T] = self._waiting.pop(kind, {})
        self._all[kind] = self

    @classmethod
    def additions(cls) -> dict[str, dict[str, Any]]:
        """All that users have registered, by kind."""
        return {kind: each._added for kind, each in cls._all.items() if each._added}

    @classmethod
    def adopt(cls, additions: dict[str, dict[str, Any]]) -> None:
        """Those of another process."""
        for kind, added in additions.items():
            if kind in cls._all:
                cls._all[kind]._added = added
            else:
                cls._waiting[kind] = added

    def names(self) -> list[str]:
        return [*self._built_in, *self._added]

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
        self._added[name] = entry

    def get(self, name: str) -> T:
        if name in self._built_in:
            return _resolve(self._built_in[name])
        if name in self._added:
            return self._added[name]
        hint = "Your own needs arena.register(...), or --plugin FILE on the command line."
        raise unknown(self.kind, name, self.names(), f"{self._hint} {hint}".strip())

"""Hashes of users' code and data, by which a stored result is known to be of the same thing.

A fingerprint covers the bytecode of the user's functions and classes, the values that they read,
and the files that they name. It leaves out comments, docstrings, where the code lies, and what
changes by running it: counters, caches and random generators. What is installed, arena included,
counts by its name alone.
"""

import hashlib
import os
import random
import site
import sys
import sysconfig
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, cached_property
from numbers import Number
from pathlib import Path, PurePath
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from arena.core.bytecode import accumulators, instructions, names, outer_values

_INSTALLED = tuple(
    os.path.realpath(folder) + os.sep
    for folder in (
        *site.getsitepackages(),
        site.getusersitepackages(),
        sysconfig.get_path("stdlib"),
        str(Path(__file__).parent.parent),
    )
)
_SCALARS = (type(None), bool, int, float, complex, bytes, range, type(...), np.dtype, np.generic)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_DEEPEST = 60
_WRITING = {"write", "write_text", "write_bytes", "writelines", "writerow", "dump", "save"}


def fingerprint(*values: Any) -> str:
    """It is empty if they hold no code or file of a user's."""
    digest, users = content_hash(values)
    return digest if users else ""


def content_hash(value: Any, lookup: Callable[[str], Any] = lambda _: None) -> tuple[str, bool]:
    """The hash, and whether it covers a user's code or file.

    `lookup` gives what a string stands for, if it is a name in some registry.
    """
    first = _Hasher(lookup, set())
    digest = first.total(value)
    if first.accumulators:
        digest = _Hasher(lookup, first.accumulators).total(value)
    return digest[:16], first.met_users


@cache
def is_installed(file: str) -> bool:
    """Whether it belongs to Python, to a package in site-packages, or to arena."""
    return file.startswith("<frozen") or os.path.realpath(file).startswith(_INSTALLED)


def is_users(code: Any) -> bool:
    """Of a function, a class or a module. A notebook's have no file, and are the user's."""
    if isinstance(code, FunctionType):
        return not is_installed(code.__code__.co_filename)
    name = str(code.__name__ if isinstance(code, ModuleType) else code.__module__)
    package = name.partition(".")[0]
    if package in sys.stdlib_module_names and package != "__main__":
        return False
    module = sys.modules.get(name) or sys.modules.get(package)
    file = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")
    return not (file and is_installed(file))


class _Hasher:
    def __init__(self, lookup: Callable[[str], Any], skipped: set[str]) -> None:
        self._lookup, self._skipped = lookup, skipped
        self._known: dict[int, tuple[Any, str]] = {}  # the value is held, so that its id is too
        self.accumulators: set[str] = set()
        self.met_users = False
        self._depth = 0
        self._deferred: list[Any] = []

    def total(self, value: Any) -> str:
        """What lies too deep for Python's stack, as in a search tree, is hashed after the rest."""
        self._deferred.append(value)
        return _sha("".join(map(self.digest, self._deferred)).encode()).hex()

    def digest(self, value: Any) -> str:
        if isinstance(value, _GENERATORS):
            return repr(None)  # as it is until its first use
        if isinstance(value, _SCALARS) and not is_users(type(value)):
            return repr(value)
        if id(value) not in self._known:
            if self._depth == _DEEPEST:
                self._deferred.append(value)
                return "deferred"
            self._known[id(value)] = value, "itself"
            self._depth += 1
            parts = "\0".join(self._parts(value)).encode(errors="surrogatepass")
            self._depth -= 1
            self._known[id(value)] = value, _sha(parts).hex()
        return self._known[id(value)][1]

    def _each(self, *values: Any) -> list[str]:
        return [self.digest(value) for value in values]

    def _parts(self, value: Any) -> Iterable[str]:
        if type(value) is str or isinstance(value, PurePath):
            return self._text(str(value))
        if type(value) in (tuple, list):
            return self._each(*value)
        if type(value) in (set, frozenset):
            return sorted(self._each(*value))
        if type(value) is dict:
            return self._each(*value, *value.values())
        if isinstance(value, np.ndarray):
            cells = value.tolist() if value.dtype.hasobject else _sha(value.tobytes())
            return self._each(value.dtype, value.shape, cells)
        if isinstance(value, FunctionType | type) and is_users(value):
            self.met_users = True
            return self._class(value) if isinstance(value, type) else self._function(value)
        if isinstance(value, FunctionType):  # a library's decorator may hold a user's function
            return [value.__qualname__, self.digest(getattr(value, "__wrapped__", None))]
        if isinstance(value, type | ModuleType | BuiltinFunctionType):
            return [value.__name__]
        return self._instance(value)

    def _text(self, text: str, folder: str = "") -> list[str]:
        """A path counts as its file's content, and `module:name` as what it names."""
        for file in (os.path.join(folder, text), text):  # noqa: PTH118 (any text is tried)
            if PurePath(text).suffix and os.path.isfile(file):  # noqa: PTH113
                self.met_users |= not is_installed(file)
                with open(file, "rb") as opened:  # noqa: PTH123
                    return [hashlib.file_digest(opened, "sha256").hexdigest()]
        module, _, name = text.partition(":")
        named = getattr(sys.modules.get(module), name, None) if name else self._lookup(text)
        return [text, self.digest(named)]

    def _function(self, function: FunctionType) -> Iterable[str]:
        code = function.__code__
        self.accumulators |= accumulators(code)
        mentioned = names(code)
        steps = list(instructions(code))
        yield from (step.opname for step in steps)
        values = [step.argval for step in steps] + [function.__defaults__, function.__kwdefaults__]
        values += self._unskipped(outer_values(function)).values()
        modules: list[ModuleType] = []
        for value in values:  # it grows, to reach `package.module.function`
            if isinstance(value, ModuleType) and is_users(value):
                if value not in modules:
                    modules.append(value)
                    held = self._unskipped(vars(value))
                    values += [held[name] for name in mentioned if name in held]
            elif not isinstance(value, str | PurePath):
                yield self.digest(value)
            elif _WRITING.isdisjoint(mentioned):
                yield from self._text(str(value), str(PurePath(code.co_filename).parent))
            else:  # it may name a log
                yield str(value)

    def _class(self, kind: type) -> Iterable[str]:
        yield from self._each(*kind.__bases__)
        for name, member in sorted(self._unskipped(vars(kind)).items()):
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_")):
                yield from (name, self.digest(member))

    def _instance(self, value: Any) -> Iterable[str]:
        kind = type(value)
        yield self.digest(kind)
        if isinstance(value, property):
            yield from self._each(value.fget, value.fset)
        elif isinstance(value, cached_property):
            yield self.digest(value.func)
        elif callable(value) and not is_users(kind) and hasattr(value, "__wrapped__"):
            yield self.digest(value.__wrapped__)  # as under njit, cache and staticmethod
        elif isinstance(value, classmethod):
            yield self.digest(value.__func__)
        elif kind.__module__.startswith("torch") and hasattr(kind, "detach"):
            yield self.digest(value.detach().cpu().double().numpy())
        else:
            yield from self._each(*_state(value))

    def _unskipped(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in values.items()
            if name not in ("__file__", "__name__")
            and not (name in self._skipped and isinstance(value, Number | Collection))
        }


def _state(value: Any) -> list[Any]:
    """What `copy` would rebuild it from. A lock or an open file has nothing."""
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:
        return []
    if isinstance(recipe, str):
        return [recipe]
    return [*recipe[1:3], *(list(items or ()) for items in recipe[3:5])]


def _sha(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()

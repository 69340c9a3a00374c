"""Hashes of users' code and data, by which a stored result is known to be of the same thing.

A fingerprint covers the bytecode of the user's functions and classes, the values that they read,
and the files that they name. It leaves out comments, docstrings, where the code lies, and what
changes by running it: counters, caches and random generators. What is installed counts by its
name alone. Of arena not even the names count, so that an upgrade is no edit.
"""

import builtins
import hashlib
import inspect
import itertools
import os
import random
import site
import sys
import sysconfig
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from enum import Enum
from functools import cache, cached_property, partial
from importlib import import_module
from importlib.util import find_spec, resolve_name
from numbers import Number
from pathlib import Path, PurePath
from types import BuiltinFunctionType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
from pydantic import BaseModel

from arena.core.code.bytecode import (
    closure_values,
    imports,
    instructions,
    is_arenas,
    outer_values,
    running_state,
)
from arena.core.code.objects import Defined, attributes, given

_INSTALLED = tuple(
    os.path.realpath(folder) + os.sep
    for folder in (
        *site.getsitepackages(),
        site.getusersitepackages(),
        sysconfig.get_path("stdlib"),
        str(Path(__file__).parents[2]),
    )
)
_SCALARS = (type(None), bool, int, float, complex, bytes, range, type(...), np.dtype, np.generic)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, itertools.count)
_HEAP_TYPE = 1 << 9
_DEEPEST = 60
_WRITING = {"write", "write_text", "write_bytes", "writelines", "writerow", "dump", "save"}
_WRITE_MODES = {"a", "a+", "ab", "w", "w+", "wb"}


def fingerprint(*values: Any) -> str:
    """The hash of these values, or an empty string if they hold no user's code or file."""
    digest, users = content_hash(values)
    return digest if users else ""


def content_hash(value: Any, lookup: Callable[[str], Any] = lambda _: None) -> tuple[str, bool]:
    """The hash, and whether it covers a user's code or file.

    `lookup` gives what a string stands for, if it is a name in some registry.
    """
    hasher = _Hasher(lookup)
    while True:  # the names and state that one function reveals affect those hashed before it
        known = len(hasher.mentioned), len(hasher.state)
        digest = hasher.total(value)
        if known == (len(hasher.mentioned), len(hasher.state)):
            return digest[:16], hasher.has_user_code


def file_sha256(file: str | Path) -> str:
    with Path(file).open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


@cache
def is_installed(file: str) -> bool:
    """Whether it belongs to Python, to a package in site-packages, or to arena."""
    return file.startswith("<frozen") or os.path.realpath(file).startswith(_INSTALLED)


def is_users(code: Any) -> bool:
    """Whether a function, class or module is not installed. One without a file is the user's."""
    if isinstance(code, FunctionType):
        return not is_installed(code.__code__.co_filename)
    name = str(code.__name__ if isinstance(code, ModuleType) else code.__module__)
    package = name.partition(".")[0]
    if name == "builtins" and isinstance(code, type):  # as is a class that `exec` has made
        return bool(code.__flags__ & _HEAP_TYPE) and not hasattr(builtins, code.__name__)
    if package in sys.stdlib_module_names and package != "__main__":
        return False
    module = sys.modules.get(name) or sys.modules.get(package)
    file = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")
    return not (file and is_installed(file))


class _Hasher:
    def __init__(self, lookup: Callable[[str], Any]) -> None:
        self._lookup = lookup
        self.mentioned: set[str] = set()
        """Every name in the code. Of a user's module, only these count."""
        self.state: set[str] = set()
        self.has_user_code = False

    def total(self, value: Any) -> str:
        """A user's function, class or module stands as its name, and is hashed after the rest.

        So the order in which they are met does not matter, though they refer to each other. What
        lies too deep for Python's stack waits likewise.
        """
        self._known: dict[int, tuple[Any, str]] = {}  # the value is held, so that its id is too
        self._deferred: list[Any] = []
        self._depth = 0
        first = self.digest(value)
        return _sha([first, *sorted({_sha(self._parts(each)) for each in self._deferred})])

    def digest(self, value: Any) -> str:
        if isinstance(value, _GENERATORS):
            return repr(None)  # as it is until its first use
        if isinstance(value, _SCALARS) and not is_users(type(value)):
            return repr(value)
        if id(value) in self._known:
            return self._known[id(value)][1]
        is_code = isinstance(value, FunctionType | type | ModuleType) and is_users(value)
        if is_code or self._depth == _DEEPEST:
            self.has_user_code |= is_code
            self._deferred.append(value)
            digest = "" if isinstance(value, ModuleType) or not is_code else value.__name__
        else:
            self._known[id(value)] = value, "itself"
            self._depth += 1
            digest = _sha(self._parts(value))
            self._depth -= 1
        self._known[id(value)] = value, digest
        return digest

    def _each(self, *values: Any) -> list[str]:
        return [self.digest(value) for value in values]

    def _parts(self, value: Any) -> Iterable[str]:
        if type(value) is str or isinstance(value, PurePath):
            return self._text(str(value))
        if type(value) in (tuple, list):
            return self._each(*value)
        if type(value) in (set, frozenset):
            return sorted(self._each(*value))
        if type(value) in (dict, MappingProxyType):
            return sorted(_sha(self._each(*item)) for item in self._defining(value).items())
        if isinstance(value, np.ndarray):
            cells = value.tolist() if value.dtype.hasobject else _sha([value.tobytes()])
            return self._each(value.dtype, value.shape, cells)
        if isinstance(value, FunctionType):
            return self._function(value) if is_users(value) else self._library_function(value)
        if isinstance(value, type) and is_users(value):
            return self._class(value)
        if isinstance(value, type) and is_arenas(value):
            name = getattr(value, "name", "")  # a learner's, which files store
            return [name if isinstance(name, str) else ""]
        if isinstance(value, ModuleType) and is_users(value):
            held = {name: each for name, each in vars(value).items() if name in self.mentioned}
            return self._each(held)
        if isinstance(value, type | ModuleType | BuiltinFunctionType):
            return [value.__name__]
        return self._instance(value)

    def _text(self, text: str, folder: str = "") -> list[str]:
        """A path counts as its file's content, and `module:name` as what it names."""
        for file in (os.path.join(folder, text), text):  # noqa: PTH118 (any text is tried)
            if PurePath(text).suffix and os.path.isfile(file):  # noqa: PTH113
                self.has_user_code |= not is_installed(file)
                return [file_sha256(file)]
        module, _, name = text.partition(":")
        named = getattr(sys.modules.get(module), name, None) if name else self._lookup(text)
        return [text, self.digest(named)]

    def _function(self, function: FunctionType) -> Iterable[str]:
        code = function.__code__
        steps = list(instructions(code))
        words = {step.argval for step in steps if isinstance(step.argval, str)}
        self.mentioned |= words
        self.state |= running_state(code)
        writes = not _WRITING.isdisjoint(words) or ("open" in words and bool(_WRITE_MODES & words))
        yield function.__name__
        yield from (step.opname for step in steps)
        values = [step.argval for step in steps]
        values += [function.__defaults__, function.__kwdefaults__, vars(function)]
        values += self._defining(outer_values(function)).values()
        values += [_imported(name, function) for name in imports(code)]
        for value in values:
            if not isinstance(value, str | PurePath):
                yield self.digest(value)
            elif writes:  # it may name a log
                yield str(value)
            else:
                yield from self._text(str(value), str(PurePath(code.co_filename).parent))

    def _library_function(self, function: FunctionType) -> list[str]:
        """A library's decorator or wrapper may hold a user's function."""
        if is_arenas(function):
            return self._unnamed([function])
        closure = closure_values(function)
        held: list[Any] = [
            each for each in closure if isinstance(each, FunctionType | type | partial)
        ]
        held += [vars(function).get(name) for name in ("__wrapped__", "registry")]
        return [function.__name__, *self._each(*held)]

    def _class(self, kind: type) -> Iterable[str]:
        members = {
            name: member
            for name, member in vars(kind).items()
            if isinstance(member, FunctionType) or not _is_bookkeeping(name)
        }
        for name, field in vars(kind).get("__pydantic_fields__", {}).items():
            if name in inspect.get_annotations(kind):  # and so is not inherited
                members[name] = field.default, field.default_factory
        members |= dict(kind.__members__) if issubclass(kind, Enum) else {}
        return [kind.__name__, *self._each(kind.__bases__, members)]

    def _instance(self, value: Any) -> Iterable[str]:
        kind = type(value)
        yield self.digest(kind)
        if isinstance(value, Enum):
            yield from self._each(value.name, value.value)
        elif isinstance(value, property):
            yield from self._each(value.fget, value.fset)
        elif isinstance(value, cached_property):
            yield self.digest(value.func)
        elif callable(value) and not is_users(kind) and hasattr(value, "__wrapped__"):
            yield self.digest(value.__wrapped__)  # as under njit, cache and staticmethod
        elif isinstance(value, classmethod):
            yield self.digest(value.__func__)
        elif kind.__module__.startswith("torch") and hasattr(kind, "detach"):
            yield self.digest(value.detach().cpu().double().numpy())
        elif isinstance(value, BaseModel):
            yield from self._each(self._changed_fields(value), value.__pydantic_private__)
        elif is_arenas(kind):
            yield from self._arenas_object(value)
        elif any(is_arenas(base) and "__init__" in vars(base) for base in kind.__mro__):
            held = attributes(value)  # of which those that the user's code never names are arena's
            yield self.digest({name: held.pop(name) for name in self.mentioned.intersection(held)})
            yield from self._unnamed(held.values())
        else:
            yield from self._each(*_state(value))

    def _changed_fields(self, model: BaseModel) -> dict[str, Any]:
        defaults = {name: field.default for name, field in type(model).model_fields.items()}
        return {
            name: value
            for name, value in model
            if self.digest(value) != self.digest(defaults.get(name))
        }

    def _arenas_object(self, value: Any) -> list[str]:
        if not isinstance(value, Defined):
            return self._unnamed([value])
        held = attributes(value).values()
        if (definition := value.definition()) is None:
            return self._unnamed(held)
        patches = [each for each in held if isinstance(each, FunctionType | MethodType | partial)]
        return [self.digest(definition), *self._unnamed(patches)]

    def _unnamed(self, values: Iterable[Any]) -> list[str]:
        """What arena was given, wherever it keeps that. Its texts are mostly its own names."""
        return sorted({self.digest(each) for each in given(*values) if not isinstance(each, str)})

    def _defining(self, values: Mapping[Any, Any]) -> dict[Any, Any]:
        return {
            name: value
            for name, value in values.items()
            if name not in ("__file__", "__name__")
            and not (name in self.state and isinstance(value, Number | Collection | None))
        }


def _is_bookkeeping(name: str) -> bool:
    """Such as `__doc__`, `_abc_impl`, pydantic's and an enumeration's `_member_map_`."""
    return name.startswith(("__", "_abc_", "model_config")) or name[0] == name[-1] == "_"


def _imported(name: str, function: FunctionType) -> ModuleType | None:
    """A module of the user's that the function imports as it runs, whether or not it has yet."""
    with suppress(Exception):  # the function will tell, if it gets there
        name = resolve_name(name, function.__globals__.get("__package__"))
        top = find_spec(name.partition(".")[0])
        files = [top.origin] if top and top.has_location else top and top.submodule_search_locations
        if files and not is_installed(str(next(iter(files)))):
            return import_module(name)
    return None


def _state(value: Any) -> list[Any]:
    """What `copy` would rebuild it from. A lock or an open file has nothing."""
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:
        return []
    if isinstance(recipe, str):
        return [recipe]
    return [*recipe[1:3], *(list(items or ()) for items in recipe[3:5])]


def _sha(parts: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part if isinstance(part, bytes) else part.encode(errors="surrogatepass"))
        digest.update(b"\0")
    return digest.hexdigest()

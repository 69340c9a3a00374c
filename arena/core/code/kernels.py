"""How loops are compiled, and how their machine code is found again."""

import hashlib
import inspect
import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import config, njit
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.typing.templates import builtin_registry
from numba.extending import is_jitted

from arena.core.code.bytecode import is_arenas, names, outer_values

JIT = not config.DISABLE_JIT
"""False under `NUMBA_DISABLE_JIT=1`, where everything runs as plain Python."""
NO_ALLOCATION: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
"""Options for loops that make no array. Numba's reference counts would double their time."""
_THIS_PROCESS = os.urandom(16)  # in the hash of what must not be cached
_built: dict[int, Any] = {}  # by id. Each is kept alive, so that no other object gets its id.
_OPEN = -1  # the place of a function that is still being described
_KNOWN_TO_NUMBA = ("numpy", "numba", "math", "cmath", "operator", "random", "heapq")


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`njit` without the GIL, cached by content: beside the source, or in the user's cache."""
    if function is None:
        return partial(kernel, **options)
    if not JIT:
        plain: Any = np.errstate(over="ignore")(function)  # hashes wrap around on purpose
        plain.py_func = function
        return plain
    compiled = njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # neither can be written, as in many containers
        compiled._cache = _CacheByContent(function)
    return compiled


def record(**fields: Any) -> np.dtype:
    """The type of an array whose fields a kernel reads as attributes."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


class _CacheFiles(IndexDataCacheFile):
    """What cannot be written or read back is compiled again."""

    def save(self, key: Any, data: Any) -> None:
        index = self._load_index()
        unused = (self._data_name(number) for number in itertools.count(1))
        name = index.setdefault(key, next(each for each in unused if each not in index.values()))
        # The file may hold the code from before an edit. If a kill or a full disk let only the
        # index be written, that code would pass for the new.
        Path(self._data_path(name)).unlink(missing_ok=True)
        self._save_index(index)
        self._save_data(name, data)

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # a damaged file may raise any
            return super().load(key)
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}


class _CacheByContent(FunctionCache):
    """Numba's own cache misses an edit to a helper or a constant in another file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CacheFiles(self._cache_path, self._impl.filename_base, stamp)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return sig, codegen.magic_tuple(), code_hash(self._py_func)

    def save_overload(self, sig: Any, data: Any) -> None:
        if _THIS_PROCESS not in _described(self._py_func, {}):
            with suppress(OSError):  # a full disk only costs the next process its time
                super().save_overload(sig, data)


def code_hash(value: Any) -> str:
    """A function's hash changes with any helper or constant that would be compiled into it."""
    digest = hashlib.sha256()
    for part in _described(value, {}):
        digest.update(part)
    return digest.hexdigest()[:20]


def known_to_numba(code: FunctionType | ModuleType) -> bool:
    """Numba has its own form of such a function or module, and never reads its source."""
    module = code.__name__ if isinstance(code, ModuleType) else code.__module__
    return str(module).partition(".")[0] in _KNOWN_TO_NUMBA


def built_elsewhere(value: Any) -> bool:
    """A user's `@overload`, `@vectorize`, `@cfunc` or `@jitclass`, which Numba builds itself."""
    if not isinstance(value, FunctionType):
        return type(value).__name__ in ("DUFunc", "GUFunc", "CFunc", "JitClassType")
    if known_to_numba(value) or is_arenas(value):
        return False
    kinds = (kind for known, kind in builtin_registry.globals if known is value)
    makers = (getattr(each, "_overload_func", None) for kind in kinds for each in kind.templates)
    return any(maker and not known_to_numba(maker) for maker in makers)


def _described(value: Any, seen: dict[int, int]) -> Iterator[bytes]:
    if isinstance(value, np.ndarray | np.void | FunctionType):
        if seen.get(id(value)) == _OPEN:  # Numba crashes as it loads a recursion from its cache
            yield _THIS_PROCESS
        if id(value) in seen:
            yield f"the same as {seen[id(value)]},".encode()
            return
        seen[id(value)] = len(seen)
    if built_elsewhere(value):  # from constants that may since have changed
        _built[id(value)] = value
        yield from (_THIS_PROCESS, f"{id(value)},".encode())
    elif is_jitted(value):
        fixed = () if value._can_compile else value.signatures
        yield f"{sorted(value.targetoptions.items())}{value.locals}{fixed}".encode()
        yield from _described(value.py_func, seen)
    elif isinstance(value, FunctionType) and not known_to_numba(value):
        place, seen[id(value)] = seen[id(value)], _OPEN
        yield from _described((value.__code__, value.__defaults__, *_reached(value)), seen)
        seen[id(value)] = place
    elif isinstance(value, CodeType):
        yield value.co_code + f"{value.co_varnames[: value.co_argcount]}".encode()
        yield from _described((value.co_names, value.co_consts), seen)
    elif isinstance(value, tuple):
        yield f"{getattr(value, '_fields', len(value))}".encode()
        for item in value:
            yield from _described(item, seen)
    elif isinstance(value, frozenset):  # as in `rank in {10, 11}`
        yield f"{sorted(map(repr, value))}".encode()
    elif isinstance(value, type):  # numba knows enumerations and named tuples
        members = list(value) if issubclass(value, Enum) else getattr(value, "_fields", ())
        yield f"{value.__name__}{members}{getattr(value, '_field_defaults', '')},".encode()
    elif isinstance(value, np.ndarray | np.void):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif type(value).__name__ == "_Intrinsic":  # what it emits may be anywhere in its file
        yield Path(inspect.getfile(value.__wrapped__)).read_bytes()
        yield from _described(value.__wrapped__, seen)
    else:
        yield f"{getattr(value, '__name__', value)!r},".encode()


def _reached(function: FunctionType) -> list[Any]:
    used, mentioned = list(outer_values(function).values()), names(function.__code__)
    for module in used:  # it grows, to reach `package.module.function`
        if isinstance(module, ModuleType) and not known_to_numba(module):
            found = (getattr(module, name, None) for name in mentioned)
            used += [
                new
                for new in found
                if not (isinstance(new, ModuleType) and any(new is old for old in used))
            ]
    return used

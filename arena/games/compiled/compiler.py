"""Compiling a loop together with the plain functions that it calls, and caching the result."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.errors import NumbaError
from numba.extending import intrinsic, is_jitted, register_jitable

from arena.core.errors import ArenaError
from arena.core.kernels import kernel

_KNOWN_TO_NUMBA = ("numpy", "numba", "math", "cmath", "operator", "random", "heapq")
_registered: set[Callable[..., Any]] = set()
_compiled: dict[str, Callable[..., Any]] = {}


def compile_loop(loop: Callable[..., Any], table: np.dtype) -> Callable[..., Any]:
    """`loop` as machine code for this table layout, with every function that it reaches.

    Numba's cache notices edits to the loop's own file only. So the loop is named after a hash of
    all the code and constants that it reaches, and an edit anywhere gives a new cache entry.
    """
    functions: list[Any] = []
    digest = hashlib.sha256(str(table).encode())
    for part in _describe(loop, functions):
        digest.update(part)
    name = f"{loop.__name__}_{digest.hexdigest()[:20]}"
    if name not in _compiled:
        for function in functions[1:]:
            if function not in _registered:
                # Loading from the cache imports its module, which a worker lacks for a plugin.
                module = str(function.__module__)
                sys.modules.setdefault(module, ModuleType(module))
                register_jitable(forceinline=True, boundscheck=True)(function)
                _registered.add(function)
        loop.__qualname__ = name
        _compiled[name] = _explained(kernel(loop))
    return _compiled[name]


@intrinsic
def borrowed(_: Any, array: Any) -> Any:
    """An argument of a loop without its reference count, which each row's view would touch."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()

    return array(array), emit


def _explained(loop: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        try:
            return loop(*arguments)
        except NumbaError as error:
            raise ArenaError(f"Numba cannot compile this game's rules.\n{error}") from None
        except KeyError as error:
            raise ArenaError(
                f"Numba cannot compile this game's rules: the table has no field {error}."
            ) from None
        except ZeroDivisionError:
            raise ArenaError("This game's rules divide by zero.") from None
        except IndexError:
            raise ArenaError(
                "This game's rules index past the end of an array. Check the sizes of the "
                "table's fields, and the spec's obs_shape, actions and seats."
            ) from None

    return run


def _describe(value: Any, functions: list[Any]) -> Iterator[bytes]:
    """Bytes that change whenever `value` would compile differently. Lists the functions met."""
    if is_jitted(value):
        value = value.py_func
    if isinstance(value, FunctionType) and not _known(value.__module__):
        yield value.__qualname__.encode()
        if value not in functions:
            functions.append(value)
            names = _names(value.__code__)
            used = [value.__globals__[name] for name in names if name in value.__globals__]
            used += [cell.cell_contents for cell in value.__closure__ or ()]
            for module in used:  # grows as it goes, to reach `package.module.function`
                if isinstance(module, ModuleType) and not _known(module.__name__):
                    found = (getattr(module, name, None) for name in names)
                    used += [new for new in found if not any(new is old for old in used)]
            yield from _describe((value.__code__, value.__defaults__, *used), functions)
    elif isinstance(value, CodeType):
        yield value.co_code
        yield from _describe((value.co_names, value.co_consts), functions)
    elif isinstance(value, tuple):
        for item in value:
            yield from _describe(item, functions)
    elif isinstance(value, type):  # numba knows enumerations and named tuples
        members = list(value) if issubclass(value, Enum) else getattr(value, "_fields", ())
        yield f"{value.__name__}{members},".encode()
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    else:
        yield f"{getattr(value, '__name__', value)!r},".encode()


def _names(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for nested in inner for name in _names(nested))]


def _known(module: str | None) -> bool:
    return str(module).partition(".")[0] in _KNOWN_TO_NUMBA

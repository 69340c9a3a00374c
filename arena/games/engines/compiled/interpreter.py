"""Running compiled rules as plain Python, with the arithmetic that they have in numba.

Numba computes with 64 bits whatever a field's width, and cuts a number down when it is stored.
NumPy would overflow in the sum of two `int8` cards, and refuse the store.
"""

from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.types import Number

from arena.games.engines.compiled.frozen import Freezer


def interpret(loop: Any) -> Callable[..., Any]:
    plain = _Interpreter().helper(loop)

    def run(*arguments: Any) -> Any:
        with np.errstate(over="ignore"):  # hashes wrap around on purpose
            return _plain(plain(*map(_widened, arguments)))

    return run


class _Interpreter(Freezer):
    def __init__(self) -> None:
        self._copies: dict[Any, FunctionType] = {}

    def helper(self, function: Any) -> Any:
        function = getattr(function, "py_func", function)
        if function not in self._copies:
            self.copy(function, lambda twin: self._copies.update({function: twin}))
        return self._copies[function]

    def frozen(self, value: Any, mentioned: list[str], inside: tuple[ModuleType, ...] = ()) -> Any:
        if type(value).__name__ == "_Intrinsic":  # `borrowed`, which only saves time
            return lambda array: array
        if isinstance(value, Number) or (isinstance(value, type) and issubclass(value, np.integer)):
            return _Cast(np.dtype(str(value) if isinstance(value, Number) else value))
        of_numpy = str(getattr(value, "__module__", "")).startswith("numpy")
        if (of_numpy or isinstance(value, np.ufunc)) and not isinstance(value, type | np.dtype):
            return _widening(value) if callable(value) else value
        return super().frozen(value, mentioned, inside)

    def array(self, array: np.ndarray) -> np.ndarray:
        return array.view(_Array)

    def library(self, module: ModuleType) -> Any:
        twin = ModuleType(module.__name__)
        vars(twin)["__getattr__"] = lambda name: self.frozen(getattr(module, name), [])
        return twin


class _Cast:
    """In place of a type such as `np.int8`. NumPy takes it for its `dtype`."""

    def __init__(self, dtype: np.dtype) -> None:
        self.dtype = dtype

    def __call__(self, value: Any = 0) -> Any:
        cell = np.zeros(np.shape(value), self.dtype).view(_Array)
        cell[...] = value
        return cell[()]


class _Array(np.ndarray):
    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        if isinstance(item, np.void):
            return _Record(_plain(self)[(*np.index_exp[index], ...)])
        return _widened(item)

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(value, int | np.integer) and self.dtype.kind in "iu":
            value = np.uint64(int(value) % 2**64).astype(self.dtype)
        super().__setitem__(index, _plain(value))

    def __iter__(self) -> Iterator[Any]:
        return (self[at] for at in range(len(self)))

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        given = [np.int64(each) if type(each) is int else _plain(each) for each in inputs]
        if "out" in options:
            options |= {"out": tuple(map(_plain, options["out"])), "casting": "unsafe"}
        return _widened(getattr(ufunc, method)(*given, **options))

    def __repr__(self) -> str:
        return repr(_plain(self))

    def __str__(self) -> str:
        return str(_plain(self))


class _Record:
    """NumPy's own record has methods that would hide a field named `round` or `size`."""

    _fields: np.ndarray  # without axes

    def __init__(self, fields: np.ndarray) -> None:
        vars(self)["_fields"] = fields

    def __getitem__(self, name: str) -> Any:
        return self._field(name)[()]

    def __setitem__(self, name: str, value: Any) -> None:
        self._field(name)[...] = value

    __getattr__, __setattr__ = __getitem__, __setitem__

    def _field(self, name: str) -> Any:
        if name not in (self._fields.dtype.names or ()):
            raise AttributeError(f"The table has no field {name!r}.")
        return self._fields[name].view(_Array)

    def __repr__(self) -> str:
        return repr({name: self[name] for name in self._fields.dtype.names or ()})


def _widening(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **options: _widened(function(*arguments, **options))


def _widened(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(_Array)
    if isinstance(value, np.void):
        return _Record(np.asarray(value))
    narrow = isinstance(value, np.integer | np.bool_) and not isinstance(value, np.uint64)
    return value.item() if narrow else value


def _plain(value: Any) -> Any:
    if isinstance(value, _Record):
        return value._fields
    return value.view(np.ndarray) if isinstance(value, _Array) else value

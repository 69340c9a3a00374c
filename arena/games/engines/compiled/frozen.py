"""Copies of functions that keep the constants and helpers which they have now.

Numba compiles a function once, at its first call, and never looks at its globals again. So it is
given a copy, and an edit in a notebook leads to a new copy.
"""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from arena.core.code.bytecode import names, outer_values
from arena.core.code.kernels import known_to_numba


class Freezer(ABC):
    """A subclass says what stands in for a helper, an array or a library."""

    def copy(
        self, function: FunctionType, announce: Callable[[FunctionType], None] = lambda _: None
    ) -> FunctionType:
        """`announce` gets the copy before its helpers are frozen, since one may call it back."""
        code = function.__code__
        cells = {name: CellType() for name in code.co_freevars}
        scope = {"__name__": __name__, "__builtins__": builtins}
        twin = FunctionType(code, scope, closure=tuple(cells.values()))
        mentioned = names(code)
        if "objmode" in mentioned:  # such a block reads its module's globals, if it has a module
            twin.__module__ = None  # type: ignore[assignment]
        announce(twin)
        twin.__defaults__ = self.frozen(function.__defaults__, mentioned)
        twin.__kwdefaults__ = function.__kwdefaults__
        for name, value in outer_values(function).items():
            if name in cells:
                cells[name].cell_contents = self.frozen(value, mentioned)
            else:
                twin.__globals__[name] = self.frozen(value, mentioned)
        return twin

    def frozen(self, value: Any, mentioned: list[str], inside: tuple[ModuleType, ...] = ()) -> Any:
        """Of a module, only the `mentioned` attributes are kept."""
        if is_jitted(value) or (isinstance(value, FunctionType) and not known_to_numba(value)):
            return self.helper(value)
        if isinstance(value, np.ndarray):
            return self.array(value)
        if isinstance(value, tuple):
            items = (self.frozen(item, mentioned, inside) for item in value)
            return getattr(type(value), "_make", tuple)(items)
        if not isinstance(value, ModuleType) or value in inside:
            return value
        if known_to_numba(value):
            return self.library(value)
        twin = ModuleType(value.__name__)
        for name in mentioned:
            if hasattr(value, name):
                setattr(twin, name, self.frozen(getattr(value, name), mentioned, (*inside, value)))
        return twin

    @abstractmethod
    def helper(self, function: Any) -> Any: ...

    def array(self, array: np.ndarray) -> np.ndarray:
        return array.copy(order="K")

    def library(self, module: ModuleType) -> Any:
        return module

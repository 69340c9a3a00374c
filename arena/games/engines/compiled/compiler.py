"""Compiling a loop together with the plain functions that it calls."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np
from numba import jit
from numba.core import cgutils, types
from numba.core.errors import NumbaError
from numba.extending import intrinsic, is_jitted, register_jitable

from arena.core.code.bytecode import closure_values, is_arenas
from arena.core.code.kernels import JIT, built_elsewhere, code_hash, kernel
from arena.games.engines.compiled.errors import RecordingCompiler, compile_error, run_error
from arena.games.engines.compiled.frozen import Freezer
from arena.games.engines.compiled.interpreter import interpret

_INLINED: dict[str, Any] = {"forceinline": True, "boundscheck": True}
_loops: dict[str, Callable[..., Any]] = {}
_helpers: dict[str, Any] = {}
_registered: set[FunctionType] = set()


def compile_loop(loop: Any, table: np.dtype, changed: int = 0) -> Callable[..., Any]:
    """`loop` as machine code, with every function and constant that it reaches, as they are now.

    It is known by their content, so that an edit to any of them is compiled anew. The loop
    overwrites what it reads in its first `changed` arguments.
    """
    if not JIT:
        return interpret(loop)
    name = f"{loop.__name__}_{code_hash((loop, str(table)))}"
    if name not in _loops:
        compiler = _Compiler()
        frozen = compiler.copy(loop)
        frozen.__qualname__ = name  # and so the name of its file in the cache
        _loops[name] = _explained(frozen, changed if compiler.has_user_code else 0)
    return _loops[name]


@intrinsic
def borrowed(_: Any, given: Any) -> Any:
    """An argument of a loop without its reference count, which each row's view would touch.

    It is an array, or a tuple that holds some.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def uncounted(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.containers.BaseTuple):
                parts = map(uncounted, kind, cgutils.unpack_tuple(builder, value))
                return context.make_tuple(builder, kind, list(parts))
            if not isinstance(kind, types.Array):
                return value
            view = context.make_array(kind)(context, builder, value)
            view.meminfo = view.meminfo.type(None)
            return view._getvalue()

        return uncounted(given, arguments[0])

    return given(given), emit


class _Compiler(Freezer):
    has_user_code = False

    def helper(self, function: Any) -> Any:
        if _is_all_arenas(function):
            return self._unchanging(function)
        self.has_user_code = True
        if built_elsewhere(function):
            return function
        plain = getattr(function, "py_func", function)
        name = f"{plain.__name__}_{code_hash(function)}"
        key = f"{name} {plain.__code__.co_filename} {plain.__code__.co_firstlineno}"

        def announce(twin: FunctionType) -> None:
            twin.__qualname__ = name  # machine code is linked by name
            if is_jitted(function):
                options = {"locals": function.locals, **function.targetoptions, **_INLINED}
                _helpers[key] = jit(pipeline_class=RecordingCompiler, **options)(twin)
            else:
                _helpers[key] = register_jitable(pipeline_class=RecordingCompiler, **_INLINED)(twin)

        if key not in _helpers:
            self.copy(plain, announce)
            if is_jitted(function) and not function._can_compile:  # it was given signatures
                for signature in function.nopython_signatures:
                    _helpers[key].compile(signature)
                _helpers[key].disable_compile()
        return _helpers[key]

    def _unchanging(self, function: Any) -> Any:
        """One of arena's own needs no copy."""
        if not is_jitted(function) and function not in _registered:
            _registered.add(function)
            register_jitable(**_INLINED)(function)
            self.copy(function)  # which reaches its helpers
        return function


def _is_all_arenas(function: Any) -> bool:
    """One of arena's functions may have been made around a user's rules."""
    if not is_arenas(function):
        return False
    held = closure_values(getattr(function, "py_func", function))
    inner = (each for each in held if is_jitted(each) or isinstance(each, FunctionType))
    return all(map(_is_all_arenas, inner))


def _explained(loop: FunctionType, changed: int) -> Callable[..., Any]:
    compiled = kernel(loop)

    def run(*arguments: Any) -> Any:
        before = [array.tobytes() for array in arguments[:changed]]
        try:
            return compiled(*arguments)
        except Exception as error:
            if isinstance(error, NumbaError) or not compiled.signatures:
                raise compile_error(loop, error) from None
            pairs = zip(before, arguments, strict=False)
            restored = [np.frombuffer(bytearray(data), array.dtype) for data, array in pairs]
            raise run_error(
                error, lambda: interpret(loop)(*restored, *arguments[changed:])
            ) from None

    return run

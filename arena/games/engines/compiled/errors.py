"""A mistake in compiled rules as a few lines: the rule, the line and the cause."""

import linecache
import re
import traceback
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any

from numba.core.compiler import Compiler

from arena.core.code.bytecode import instructions, outer_values
from arena.core.code.fingerprint import is_installed
from arena.core.errors import ArenaError

_DEBUGGING = "To step through the rules as plain Python, set NUMBA_DISABLE_JIT=1."
_PLAINER = {
    r"\x1b\[[\d;]*m": "",
    r"Record\(stream\[.*?;\d+;(True|False)\)": "chance",
    r"Record\(.*?;\d+;(True|False)\)": "table",
    r"Literal\[str\]\((.*?)\)": "str",
    r"Literal\[(\w+)\]\(.*?\)": r"\1",
    r"(?:readonly |unaligned )*array\((\w+), (\d)d, \w\)": r"\2-d \1 array",
    r"nestedarray\((\w+), \(.*?\)\)": r"\1 array",
    r"Module\(<module '([\w.]+)'.*?>\)": r"module \1",
    r"_[0-9a-f]{20}\b|<iv=None>|\.? Raised from .*|, defined at .*|: i8\* .*|(?<=\w)\.\d+(?=')": "",
}
_CAUSES = {
    r"(?:Untyped global name|assigned to variable) '(\w+)'": (
        r"\1 is not a number, a tuple, a NumPy array or a plain function, which are all that "
        "compiled rules can read from outside"
    ),
    r"opcode \(STORE_GLOBAL\)": "compiled rules cannot change a global. Keep it in the table",
    r"opcode \(IMPORT_NAME\)": "compiled rules cannot import. Do so at the top of the file",
    r"use of yield in a closure": "Numba has no generator expressions. Write a loop",
    r"(?s)>>> ([^\n]*).*(?:TypeError|Cannot bind).*? ((?:missing|too many|got an) [^\n\"]*)": (
        r"the call \1 does not fit the function: \2"
    ),
    r">>> getitem\((.*), ([^,]*)\)\n": r"a \1 cannot be indexed with a \2",
    r">>> (.*)": r"Numba has no \1",
}


class RecordingCompiler(Compiler):
    """It leaves an error on the function, where Numba would bury it in those of the callers."""

    def compile_extra(self, func: Any) -> Any:
        vars(func).pop("compile_error", None)  # as with another table's fields
        try:
            return super().compile_extra(func)
        except Exception as error:
            func.compile_error = error
            raise


def compile_error(loop: FunctionType, error: Exception) -> ArenaError:
    calls = [loop]
    while inner := next(filter(lambda each: each not in calls, _failed(calls[-1])), None):
        calls.append(inner)
        error = inner.compile_error
    if len(calls) == 1:
        return ArenaError(
            f"Numba cannot compile this game's rules: {_cause(error)}. Check what each returns."
        )
    code = calls[-1].__code__
    line, cause = _line(code, error), _cause(error)
    if isinstance(error, KeyError):
        if any(step.argval == error.args[0] for step in instructions(code)):
            cause = f"the table has no field {error}"
        else:
            cause = f"it passes on the wrong record, one without the field {error}"
    place = _place([each.__code__ for each in calls[1:]], line)
    return ArenaError(f"Numba cannot compile this game's rules: {cause}.\n{place}")


def run_error(error: Exception, replay: Callable[[], Any]) -> ArenaError:
    """Machine code has no lines. `replay` makes the same call in plain Python, to find them."""
    place = _DEBUGGING
    try:
        replay()
    except Exception as again:
        frames = [
            (frame.f_code, line)
            for frame, line in traceback.walk_tb(again.__traceback__)
            if not is_installed(frame.f_code.co_filename)
        ]
        if frames and type(again) is type(error):
            error, place = again, _place([code for code, _ in frames], frames[-1][1])
    if isinstance(error, ArenaError):
        cause = str(error)
    elif isinstance(error, ZeroDivisionError):
        cause = "This game's rules divide by zero."
    elif isinstance(error, IndexError):
        cause = (
            f"This game's rules index past the end of an array: {error}. Check the sizes of the "
            "table's fields, and the spec's obs_shape, actions and seats."
        )
    else:
        cause = f"This game's rules raised {error!r}."
    return ArenaError(f"{cause}\n{place}")


def _failed(function: Any) -> list[Any]:
    """Those that it calls, and that did not compile."""
    called = list(outer_values(function).values())
    for module in called:
        if isinstance(module, ModuleType) and not hasattr(module, "__file__"):  # a frozen one
            called += vars(module).values()
    plain = (getattr(each, "py_func", each) for each in called)
    return [
        each for each in plain if isinstance(each, FunctionType) and "compile_error" in vars(each)
    ]


def _line(code: CodeType, error: Exception) -> int:
    location = getattr(error, "loc", None)
    if location and location.filename == code.co_filename and location.line > 0:
        return int(location.line)
    file = re.escape(code.co_filename.replace("\\", "/").rpartition("/")[2])
    named = re.search(rf'{file}(?:", line | \()(\d+)', str(error))
    if named:
        return int(named[1])
    quoted = re.findall(r"'(\w+)'", str(error))[:1]
    uses = (step.positions for step in instructions(code) if step.argval in quoted)
    return next((use.lineno for use in uses if use and use.lineno), code.co_firstlineno)


def _cause(error: Exception) -> str:
    text = str(error)
    for pattern, plainer in _PLAINER.items():
        text = re.sub(pattern, plainer, text)
    for pattern, cause in _CAUSES.items():
        if found := re.search(pattern, text):
            return found.expand(cause)
    lines = (line for line in text.splitlines() if line and not line.startswith("Failed in"))
    return next(lines, type(error).__name__).strip().rstrip(".")[:300]


def _place(calls: list[CodeType], line: int) -> str:
    """The calls lead from the rule to the function with that line."""
    rule, code = calls[0], calls[-1]
    within = f"{code.co_name}, called by " if len(calls) > 1 else ""
    source = linecache.getline(code.co_filename, line).strip()
    where = f"In {within}the rule {rule.co_name}, at line {line} of {code.co_filename}"
    return f"{where}:\n    {source}" if source else f"{where}."

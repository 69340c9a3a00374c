"""What a function reads and changes outside itself, from its bytecode."""

import dis
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

_OUTER = ("LOAD_GLOBAL", "LOAD_DEREF")
_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
_GROWING = ("append", "add", "extend", "update", "setdefault")


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """With those of the functions and comprehensions inside it."""
    for instruction in dis.get_instructions(code):
        if isinstance(instruction.argval, CodeType):
            yield from instructions(instruction.argval)
        else:
            yield instruction


def names(code: CodeType) -> list[str]:
    """The globals, attributes and modules that it mentions."""
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return list(dict.fromkeys([*code.co_names, *(name for each in inner for name in names(each))]))


def outer_values(function: FunctionType) -> dict[str, Any]:
    """By name: the globals that it reads, the modules that it imports, and its closure."""
    found = {}
    for name, imported in _read_by(function.__code__):
        scope = sys.modules if imported else function.__globals__
        if name in scope:
            found[name] = scope[name]
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the variable has no value yet
            found[name] = cell.cell_contents
    return found


@lru_cache(4096)
def _read_by(code: CodeType) -> list[tuple[str, bool]]:
    """Each name, and whether it is imported there."""
    reads = ("LOAD_GLOBAL", "LOAD_NAME", "IMPORT_NAME")
    steps = (step for step in instructions(code) if step.opname in reads)
    return list(dict.fromkeys((step.argval, step.opname == "IMPORT_NAME") for step in steps))


def accumulators(code: CodeType) -> set[str]:
    """The names outside it that it counts in or adds to: `Env.calls += 1`, `seen[key] = value`.

    The parts of such a target all start at one place in the source, which ties them together.
    """
    found: set[str] = set()
    last: dict[tuple[Any, Any], str] = {}  # by that place
    for step in instructions(code):
        place = (step.positions.lineno, step.positions.col_offset) if step.positions else (0, 0)
        if step.opname in _OUTER:
            last[place] = step.argval
        elif place not in last:
            continue
        elif step.opname in _ATTRIBUTE and step.argval not in _GROWING:
            last[place] = step.argval
        elif step.opname in (*_ATTRIBUTE, "STORE_SUBSCR") or (
            step.opname.startswith("STORE") and step.argval == last[place]
        ):
            found.add(last[place])
    return found

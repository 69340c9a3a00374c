"""What a function reads and changes outside itself, from its bytecode."""

import dis
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

_VARIABLE = ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")
_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
_GROWING = ("append", "add", "extend", "update", "setdefault")


def is_arenas(code: Any) -> bool:
    """Whether a function or a class is defined in arena. A user's subclass is not."""
    return str(getattr(code, "__module__", "")).startswith("arena.")


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Its instructions, with those of the functions and comprehensions inside it."""
    for instruction in dis.get_instructions(code):
        if isinstance(instruction.argval, CodeType):
            yield from instructions(instruction.argval)
        else:
            yield instruction


def names(code: CodeType) -> list[str]:
    """The globals, attributes and modules that it mentions."""
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return list(dict.fromkeys([*code.co_names, *(name for each in inner for name in names(each))]))


def closure_values(function: FunctionType) -> list[Any]:
    values = outer_values(function)
    return [values.get(name) for name in function.__code__.co_freevars]


def outer_values(function: FunctionType) -> dict[str, Any]:
    """By name: the globals that it reads, and its closure."""
    scope = function.__globals__
    found = {name: scope[name] for name in _globals_read(function.__code__) if name in scope}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the variable has no value yet
            found[name] = cell.cell_contents
    return found


@lru_cache(4096)
def _globals_read(code: CodeType) -> list[str]:
    steps = (step for step in instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    return list(dict.fromkeys(step.argval for step in steps))


def imports(code: CodeType) -> list[str]:
    """The modules that it imports as it runs. A relative one starts with its dots."""
    steps = [step for step in instructions(code) if step.opname != "EXTENDED_ARG"]
    return [
        "." * steps[at - 2].argval + step.argval
        for at, step in enumerate(steps)
        if step.opname == "IMPORT_NAME"
    ]


def running_state(code: CodeType) -> set[str]:
    """The names and keys that it updates as it runs: counters, logs, caches and lazy globals.

    Those are as in `Env.calls += 1`, `stats["games"] += 1`, `seen.append(move)`, a method's
    `if key not in self.memo: self.memo[key] = ...`, and `if TABLE is None: TABLE = ...`. The parts
    of a target all start at one place in the source, which ties them together.
    """
    steps = list(instructions(code))
    looks_up = any(step.opname == "CONTAINS_OP" or step.argval == "setdefault" for step in steps)
    is_lazy = any(step.opname.endswith("_NONE") for step in steps)
    found = {step.argval for step in steps if is_lazy and step.opname == "STORE_GLOBAL"}
    last: dict[tuple[Any, Any], str] = {}  # by that place
    own: set[tuple[Any, Any]] = set()  # the places that start with a local, such as `self`
    for step, following in pairwise(steps):
        place = (step.positions.lineno, step.positions.col_offset) if step.positions else (0, 0)
        is_attribute = step.opname in _ATTRIBUTE
        if step.opname in _VARIABLE or (is_attribute and step.argval not in _GROWING):
            if step.opname == "LOAD_FAST" or (not is_attribute and step.argval in code.co_cellvars):
                own.add(place)
            is_keyed = following.opname == "LOAD_CONST" and isinstance(following.argval, str)
            last[place] = following.argval if is_keyed else step.argval
        elif place in own:
            if looks_up and (step.opname == "STORE_SUBSCR" or step.argval == "setdefault"):
                found.update({last[place]} - {*code.co_varnames, *code.co_cellvars})
        elif place in last and (
            is_attribute
            or step.opname == "STORE_SUBSCR"
            or (step.opname.startswith("STORE") and step.argval == last[place])
        ):
            found.add(last[place])
    return found

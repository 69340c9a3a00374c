"""The shape of a compiled game's rules: plain functions for one table."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from arena.core.errors import ArenaError
from arena.games.engines.compiled.chance import Chance

Table: TypeAlias = Any
"""A record of the game's own structured dtype. Its field `player` is the seat to act."""

Bot: TypeAlias = Callable[[Table, np.ndarray, np.ndarray, np.ndarray], None]
"""`bot(blank, obs, legal, weights)` weights the actions. `blank` holds the options, no cards."""


class Rules(NamedTuple):
    """Every array that a rule is to fill comes to it zeroed."""

    deal: Callable[[Table, Chance], None]
    """`deal(table, chance)` starts a game on a blank table."""
    act: Callable[[Table, int, Chance, np.ndarray], None]
    """`act(table, action, chance, rewards)` plays a legal action, and pays the seats."""
    observe: Callable[[Table, int, np.ndarray], None]
    """`observe(table, seat, obs)` writes what that seat may know."""
    legal: Callable[[Table, np.ndarray], Any]
    """`legal(table, mask)` marks the actions open to the seat to act.

    Where they are listed, `legal(table, ids)` writes them in any order, and gives their number.
    """
    amounts: Callable[[Table], tuple[int, int]] | None
    """`amounts(table)` gives the least and the most that the seat to act may name, or zeros."""
    resample: Callable[[Table, int, Chance], None] | None
    """`resample(table, seat, chance)` draws afresh all that the seat to act does not know."""
    retrace: Callable[[Table, Table, np.ndarray], int] | None
    """`retrace(table, start, moves)` sets the blank table `start` up as `table` once was, writes
    the moves that were made since, and gives their number."""


_PARAMETERS = {
    "deal": ("table", "chance"),
    "act": ("table", "action", "chance", "rewards"),
    "observe": ("table", "seat", "obs"),
    "legal": ("table", "mask"),
    "amounts": ("table",),
    "resample": ("table", "seat", "chance"),
    "retrace": ("table", "start", "moves"),
    "bot": ("blank", "obs", "legal", "weights"),
}


def check_signature(kind: str, rule: Any) -> None:
    call = f"{kind}({', '.join(_PARAMETERS[kind])})"
    function = getattr(rule, "py_func", rule)
    if not inspect.isfunction(function):
        raise ArenaError(
            f"A compiled game's {kind} is a plain function, {call}. {rule!r:.60} is not: Numba "
            "compiles no methods, classes or partials."
        )
    try:
        inspect.signature(function).bind(*_PARAMETERS[kind])
    except TypeError:
        code = function.__code__
        raise ArenaError(
            f"{code.co_name}{inspect.signature(function)}, at line {code.co_firstlineno} of "
            f"{code.co_filename}, is called as {call}. Give it those parameters."
        ) from None

"""Reading an observation by its space, so that one which does not fit is refused and named.

`where` names a value in a message: "the observation['hand'][0]".
"""

import operator
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any

import numpy as np
from gymnasium import spaces

from arena.core.fields import first_where
from arena.games.engines.python.checks import (
    InvalidOutput,
    as_numbers,
    brief,
    named,
    shaped,
    stored,
)

OBSERVATION = "the observation"
_NESTED = spaces.Tuple, spaces.Dict
_WHOLE = int, np.integer
_FEW = 32  # numbers, which plain Python checks sooner than NumPy does


def leaf_values(space: Any, value: Any, where: str) -> Iterator[tuple[Any, Any, str]]:
    """The space, the value and the name of each leaf, in the order of `leaves`."""
    if not isinstance(space, _NESTED):
        yield space, value, where
    elif isinstance(space, spaces.Tuple):
        count = len(space.spaces)
        if not is_sequence(value, count):
            raise InvalidOutput(
                f"{where} is {brief(value)}, and {named(space)} takes a tuple of {count}"
            )
        for at, part in enumerate(space.spaces):
            yield from leaf_values(part, value[at], f"{where}[{at}]")
    else:
        for key, part in space.spaces.items():
            try:
                inner = value[key]
            except (LookupError, TypeError, ValueError):
                found = (
                    f"has only the keys {brief(list(value))}"
                    if isinstance(value, Mapping)
                    else f"is {brief(value)}"
                )
                raise InvalidOutput(
                    f"{where} {found}, and {named(space)} takes a dict with the key {key!r}"
                ) from None
            yield from leaf_values(part, inner, f"{where}[{key!r}]")


def is_sequence(value: Any, length: int) -> bool:
    if isinstance(value, np.ndarray):
        return value.shape[:1] == (length,)
    return isinstance(value, tuple | list) and len(value) == length


def kept_as(box: spaces.Box) -> str:
    """The type of number in which arena keeps a one-player game's box."""
    return "uint8" if box.dtype in (np.uint8, np.bool_) else "float32"


def member(space: Any, value: Any, where: str, dtype: Any = None) -> Any:
    """The value of a leaf in its space's shape. That of a box must fit into `dtype`, or its own.

    A box may be outside its bounds, which changes no number. Floats are not yet checked for NaN:
    a later part may mend that, and `PythonTables` checks a whole batch at once.
    """
    if isinstance(space, spaces.Box):
        if type(value) is np.ndarray and value.dtype == space.dtype and value.shape == space.shape:
            return value
        values, dtype = shaped(value, space.shape, where, space), dtype or space.dtype
        exact = values.dtype == dtype or np.dtype(dtype).kind == "f"
        return values if exact else stored(values, dtype, where, space)
    if isinstance(space, spaces.Discrete):
        return space.dtype.type(int(space.start) + _index(space, value, where))
    if isinstance(space, spaces.MultiDiscrete):
        return (space.start + _indices(space, value, where)).astype(space.dtype)
    if isinstance(space, spaces.MultiBinary):
        return _bits(space, value, where).astype(space.dtype)
    if isinstance(space, spaces.OneOf):
        if not (is_sequence(value, 2) and value[0] in range(len(space.spaces))):
            raise InvalidOutput(
                f"{where} is {brief(value)}, and {named(space)} takes the number of one of its "
                "spaces and a value"
            )
        flattened(space.spaces[int(value[0])], value[1], f"{where}[1]")
    elif isinstance(space, spaces.Text):
        fits = isinstance(value, str) and len(value) <= space.max_length
        if not (fits and space.character_set.issuperset(value)):
            raise InvalidOutput(f"{where} is {brief(value)}, which is outside {named(space)}")
    return value


def flattened(space: Any, value: Any, where: str) -> np.ndarray:
    """The numbers that Gymnasium's `flatten` gives."""
    if isinstance(space, spaces.Discrete):
        row = np.zeros(space.n, np.uint8)
        row[_index(space, value, where)] = 1
        return row
    if isinstance(space, spaces.MultiDiscrete):
        starts = list(accumulate(space.nvec.ravel().tolist(), initial=0))
        row = np.zeros(starts.pop(), np.uint8)
        row[_indices(space, value, where).ravel() + starts] = 1
        return row
    if isinstance(space, spaces.MultiBinary):
        return _bits(space, value, where).ravel()
    if isinstance(space, _NESTED):
        return np.concatenate([flattened(*leaf) for leaf in leaf_values(space, value, where)])
    value = member(space, value, where)
    if isinstance(space, spaces.Box):
        same = value.dtype == space.dtype
        return (value if same else stored(value, space.dtype, where, space)).ravel()
    return np.asarray(spaces.flatten(space, value))


def likely_mistakes(space: Any, value: Any, where: str = OBSERVATION) -> Iterator[tuple[str, str]]:
    """What can be used, but looks like a mistake: the name of each such value, and a clause.

    Real environments pass the bounds of floats a little, so those get their whole width as slack.
    """
    if isinstance(space, spaces.Dict) and isinstance(value, Mapping):
        if extra := [key for key in value if key not in space.spaces]:
            yield (
                where,
                f"{where} has the keys {brief(extra)}, which its space lacks: no agent sees them",
            )
        for key in space.spaces:
            yield from likely_mistakes(space[key], value.get(key), f"{where}[{key!r}]")
    elif isinstance(space, spaces.Tuple) and is_sequence(value, len(space.spaces)):
        for at, part in enumerate(space.spaces):
            yield from likely_mistakes(part, value[at], f"{where}[{at}]")
    elif isinstance(space, spaces.Box):
        values = as_numbers(value)
        if values is None or values.shape != space.shape:
            return
        if ((space.low <= values) & (values <= space.high)).all():
            return
        low, high = space.low.astype(float), space.high.astype(float)
        with np.errstate(all="ignore"):
            slack = np.maximum(high - low, 1e-3) if space.low.dtype.kind == "f" else 0
            far = np.isfinite(values) & ((values < low - slack) | (values > high + slack))
        if far.any():
            number, place = first_where(values, far)
            yield where, f"{where} holds {number}{place}, which is outside {named(space)}"


def _index(space: Any, value: Any, where: str) -> int:
    """Counted from 0."""
    whole = True
    if not isinstance(value, _WHOLE):
        value = shaped(value, (), where, space).item()
        whole = value % 1 == 0
    if whole and 0 <= (index := int(value) - int(space.start)) < int(space.n):
        return index
    raise InvalidOutput(f"{where} is {value}, which is outside {space}")


def _indices(space: Any, value: Any, where: str) -> np.ndarray:
    values = shaped(value, space.shape, where, space)
    whole = stored(values, np.int64, where, space) if values.dtype.kind == "f" else values
    indices = whole.astype(np.int64, copy=False) - space.start.astype(np.int64, copy=False)
    if indices.size <= _FEW:
        listed = indices.ravel().tolist()
        if min(listed) >= 0 and all(map(operator.lt, listed, space.nvec.ravel().tolist())):
            return indices
    _refuse(space, values, (indices < 0) | (indices >= space.nvec), where)
    return indices


def _bits(space: Any, value: Any, where: str) -> np.ndarray:
    values = shaped(value, space.shape, where, space)
    bits = values.astype(bool)
    _refuse(space, values, bits != values, where)
    return bits.view(np.uint8)


def _refuse(space: Any, values: np.ndarray, outside: np.ndarray, where: str) -> None:
    if np.count_nonzero(outside):
        number, place = first_where(values, outside)
        raise InvalidOutput(f"{where} holds {number}{place}, which is outside {named(space)}")

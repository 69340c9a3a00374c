"""Checks on the numbers that a game gives. NumPy alone would stretch, round and wrap them."""

import math
import reprlib
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from arena.core.errors import GameFailed
from arena.core.fields import cast, first_where


class InvalidOutput(GameFailed):
    """An observation, a mask or a reward that cannot be used.

    Its message is a clause, such as "the reward is nan". The caller adds the game's name.
    """


def brief(value: Any) -> str:
    return reprlib.repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)


def as_numbers(value: Any) -> np.ndarray | None:
    """None for text, for rows of unequal length and for all else that is no array of numbers."""
    try:
        values = np.asarray(value)
        if values.dtype.kind == "O":  # such as fractions
            values = np.reshape([float(each) for each in values.flat], values.shape)
    except (TypeError, ValueError, OverflowError):
        return None
    return values if values.dtype.kind in "biuf" else None


def same_shape(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """But for axes of length 1, which leave the order of the numbers alone."""
    return one == other or [n for n in one if n != 1] == [n for n in other if n != 1]


def shaped(value: Any, shape: tuple[int, ...], where: str, space: object = None) -> np.ndarray:
    """`where` names the value in a message. Without a `space`, the shape is that of the spec."""
    values = as_numbers(value)
    if values is not None and values.shape == shape:
        return values
    if values is not None and same_shape(values.shape, shape):
        return values.reshape(shape)
    found = "" if values is None else f", of the shape {values.shape}"
    wanted = f"numbers of the shape {shape}" if shape else "one number"
    taker = "the spec" if space is None else named(space)
    raise InvalidOutput(f"{where} is {brief(value)}{found}, and {taker} takes {wanted}")


def stored(values: np.ndarray, dtype: DTypeLike, where: str, space: object = None) -> np.ndarray:
    """As `dtype`. Floats may be rounded to fewer digits, but must be finite."""
    result, lost = cast(values, dtype)
    if lost is None:
        return result
    number, place = first_where(values, lost)
    fault = f"does not fit into {result.dtype}" if math.isfinite(number) else "is no finite number"
    if space is not None:
        fault += f". Its space is {named(space)}"
    elif math.isfinite(number) and result.dtype.kind != "f":
        fault += ". Give the spec obs_dtype='float32'"
    raise InvalidOutput(f"{where} holds {number}{place}, which {fault}")


def as_reward(reward: Any, source: str = "") -> float:
    try:
        if math.isfinite(reward):
            return float(reward)
    except TypeError:
        values = as_numbers(reward)
        if values is not None and values.size == 1:
            return as_reward(values.item(), source)
    raise InvalidOutput(f"the reward {brief(reward)}{source} is no finite number")


def named(space: object) -> str:
    """On one line. A box may spell out thousands of bounds."""
    text = " ".join(str(space).split())
    return text if len(text) <= 120 else f"{text[:60]} ... {text[-55:]}"

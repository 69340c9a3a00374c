"""An observation that is a dict of arrays travels as one row of bytes, field after field."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from arena.core.errors import ArenaError

_ALIGNMENT = 8  # bytes
_SMALLEST_IMAGE = 8  # cells on a side
_MOST_COLOURS = 4


class Field(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: str

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize


def placed(fields: Sequence[Field]) -> Iterator[tuple[Field, slice]]:
    """Each field with its columns."""
    start = 0
    for field in fields:
        yield field, slice(start, start + field.bytes)
        start += _aligned(field.bytes)


def width(fields: Sequence[Field]) -> int:
    return sum(_aligned(field.bytes) for field in fields)


def unpack(fields: Sequence[Field], rows: np.ndarray) -> dict[str, np.ndarray]:
    """Views of `rows`, which are [..., width] bytes."""
    return {
        field.name: rows[..., columns].view(field.dtype).reshape(*rows.shape[:-1], *field.shape)
        for field, columns in placed(fields)
    }


def pack(fields: Sequence[Field], obs: Mapping[str, Any]) -> np.ndarray:
    """From one observation, or a batch of them."""
    shapes = {name: np.shape(values) for name, values in obs.items()}
    first = shapes.get(fields[0].name, ())
    batch = first[: len(first) - len(fields[0].shape)]
    if shapes != {field.name: (*batch, *field.shape) for field in fields}:
        wanted = {field.name: field.shape for field in fields}
        raise ArenaError(f"An observation is a dict of the shapes {wanted}, not {shapes}.")
    rows = np.zeros((*batch, width(fields)), np.uint8)
    for name, view in unpack(fields, rows).items():
        view[...] = obs[name]
    return rows


def colours_last(shape: Sequence[int]) -> bool:
    return len(shape) >= 3 and shape[-1] <= _MOST_COLOURS


def planes(shape: Sequence[int]) -> tuple[int, int, int]:
    """An array of two or more axes as (planes, height, width). Leading axes stack planes."""
    height, breadth = shape[-3:-1] if colours_last(shape) else shape[-2:]
    return math.prod(shape) // (height * breadth), height, breadth


def is_image(shape: Sequence[int]) -> bool:
    return len(shape) >= 2 and min(planes(shape)[1:]) >= _SMALLEST_IMAGE


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT

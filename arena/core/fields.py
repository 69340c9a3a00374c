"""An observation that is a dict of arrays travels as one row of bytes, field after field."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from arena.core.errors import ArenaError

_ALIGNMENT = 8  # bytes
_SMALLEST_IMAGE = 8  # cells on a side
_MOST_COLOURS = 4


class ObsField(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: str

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize


def placed(fields: Sequence[ObsField]) -> Iterator[tuple[ObsField, slice]]:
    """Each field with its columns."""
    start = 0
    for field in fields:
        yield field, slice(start, start + field.bytes)
        start += _aligned(field.bytes)


def width(fields: Sequence[ObsField]) -> int:
    return sum(_aligned(field.bytes) for field in fields)


def unpack(fields: Sequence[ObsField], rows: np.ndarray) -> dict[str, np.ndarray]:
    """Views of `rows`, which are [..., width] bytes."""
    return {
        field.name: rows[..., columns].view(field.dtype).reshape(*rows.shape[:-1], *field.shape)
        for field, columns in placed(fields)
    }


def pack(fields: Sequence[ObsField], obs: Mapping[str, Any]) -> np.ndarray:
    """From one observation, or a batch of them."""
    shapes = {name: np.shape(values) for name, values in obs.items()}
    first = shapes.get(fields[0].name, ())
    batch = first[: len(first) - len(fields[0].shape)]
    if shapes != {field.name: (*batch, *field.shape) for field in fields}:
        wanted = {field.name: field.shape for field in fields}
        raise ArenaError(f"An observation is a dict of the shapes {wanted}, not {shapes}.")
    rows = np.zeros((*batch, width(fields)), np.uint8)
    for name, view in unpack(fields, rows).items():
        values = np.asarray(obs[name])
        if values.dtype != view.dtype:
            given, (values, lost) = values, cast(values, view.dtype)
            if lost is not None:
                number, place = first_where(given, lost)
                raise ArenaError(
                    f"The observation[{name!r}] holds {number}{place}, and takes only finite "
                    f"numbers that fit into {view.dtype}."
                )
        view[...] = values
    return rows


def cast(values: np.ndarray, dtype: DTypeLike) -> tuple[np.ndarray, np.ndarray | None]:
    """The values as `dtype`, and a mask of any that are lost: changed, or as floats not finite."""
    with np.errstate(all="ignore"):
        result = values.astype(dtype, copy=False)
    lost = ~np.isfinite(result) if result.dtype.kind == "f" else result != values
    return result, lost if np.count_nonzero(lost) else None


def first_where(values: np.ndarray, chosen: np.ndarray) -> tuple[Any, str]:
    """For a message: the first chosen number, and its place, such as " at [2, 0]"."""
    index = np.argwhere(chosen)[0].tolist()
    return values.item(*index), f" at {index}" if index else ""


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

"""From Gymnasium's spaces, however nested, to the arrays that arena keeps."""

from collections.abc import Callable, Iterator
from typing import Any, TypeGuard

import numpy as np
from gymnasium import spaces

from arena.core import fields
from arena.core.errors import ArenaError
from arena.games.engines.python.checks import stored
from arena.games.engines.single_player.observations import (
    OBSERVATION,
    flattened,
    kept_as,
    leaf_values,
    member,
)

Path = tuple[Any, ...]
"""The keys and places that lead to a leaf."""
MAX_VALUES = 2**22


def leaves(space: spaces.Space[Any], path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        inner = space.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, part in inner:
            yield from leaves(part, (*path, key))
    else:
        yield path, space


def leaf_of(value: Any, path: Path) -> Any:
    for key in path:
        value = value[key]
    return value


def rebuilt(space: spaces.Space[Any], leaf: Callable[[Path, Any], Any], path: Path = ()) -> Any:
    """Dicts and tuples as in `space`, with `leaf(path, its space)` at each leaf."""
    if isinstance(space, spaces.Dict):
        return {key: rebuilt(part, leaf, (*path, key)) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(rebuilt(part, leaf, (*path, at)) for at, part in enumerate(space.spaces))
    return leaf(path, space)


def as_space(nest: Any) -> spaces.Space[Any]:
    if isinstance(nest, dict):
        return spaces.Dict([(key, as_space(part)) for key, part in nest.items()])
    return spaces.Tuple(map(as_space, nest)) if isinstance(nest, tuple) else nest


def is_picture(space: spaces.Space[Any]) -> TypeGuard[spaces.Box]:
    """An image whose bytes run up to 255."""
    return (
        isinstance(space, spaces.Box)
        and space.dtype == np.uint8
        and fields.is_image(space.shape)
        and space.high.max() == 255
    )


def nearest(box: spaces.Box, values: Any) -> np.ndarray:
    """The values as a member of the box: clipped, and rounded if it holds integers."""
    shaped = np.reshape(values, box.shape)
    shaped = shaped if box.dtype is not None and box.dtype.kind == "f" else np.rint(shaped)
    return np.asarray(np.minimum(np.maximum(shaped, box.low), box.high), box.dtype)


class ObservationConverter:
    """A box stays as it is, in bytes or float32. What is discrete becomes one-hot bytes.

    A dict becomes a dict of such arrays, with dots in the names of nested ones. So does a tuple,
    unless all its members are discrete.
    """

    def __init__(self, space: spaces.Space[Any], where: str = OBSERVATION) -> None:
        self._space, self._where = space, where
        self._plain = isinstance(space, spaces.Box) and bool(space.shape)
        listed = list(leaves(space))
        if not (listed and space.is_np_flattenable):
            raise ArenaError(f"its observations, {space}, have no fixed size")
        if spaces.flatdim(space) > MAX_VALUES:
            raise ArenaError(f"its observations have more than {MAX_VALUES:,} values")
        boxes = any(isinstance(leaf, spaces.Box) for _, leaf in listed)
        self.pixels = any(is_picture(leaf) for _, leaf in listed)
        self.fields: tuple[fields.ObsField, ...] = ()
        if isinstance(space, spaces.Dict) or (boxes and isinstance(space, spaces.Tuple)):
            self.fields = tuple(_field(*each) for each in listed)
            if len({field.name for field in self.fields}) < len(self.fields):
                raise ArenaError(f"two parts of its observations, {space}, get the same name")
            self.shape: tuple[int, ...] = (fields.width(self.fields),)
            self.dtype = "uint8"
        else:
            _, self.shape, self.dtype = _field((), space)

    def __call__(self, observed: Any) -> np.ndarray:
        if self._plain:  # `PythonTables` checks a batch of these at once
            return observed
        if not self.fields:
            return _array(self._space, observed, self._where)
        row = np.zeros(self.shape, np.uint8)
        found = leaf_values(self._space, observed, self._where)
        for view, (leaf, value, where) in zip(
            fields.unpack(self.fields, row).values(), found, strict=True
        ):
            values = _array(leaf, value, where)
            narrowed = values.dtype.kind == "f" and values.itemsize > view.itemsize
            view[...] = stored(values, view.dtype, where, leaf) if narrowed else values
        return row

    def check(self, observed: Any) -> None:
        """Raise the error that names what is wrong with it, if anything is."""
        for leaf, value, where in leaf_values(self._space, observed, self._where):
            stored(_array(leaf, value, where), np.float32, where, leaf)


def _field(path: Path, space: spaces.Space[Any]) -> fields.ObsField:
    name = ".".join(map(str, path))
    if isinstance(space, spaces.Box):
        return fields.ObsField(name, space.shape or (1,), kept_as(space))
    flat: Any = spaces.flatten_space(space)  # of a OneOf or a Text, it holds more than 0 and 1
    small = flat.dtype.kind != "f" and flat.low.min() >= 0 and flat.high.max() <= 255
    return fields.ObsField(name, flat.shape, "uint8" if small else "float32")


def _array(space: spaces.Space[Any], value: Any, where: str) -> np.ndarray:
    if isinstance(space, spaces.Box):
        return member(space, value, where, kept_as(space)).reshape(space.shape or 1)
    return flattened(space, value, where)

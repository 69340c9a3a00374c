"""Reading a mask of legal actions, in each form that has one clear meaning."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from arena.games.engines.python.checks import InvalidOutput, as_numbers, brief, named, same_shape
from arena.games.engines.single_player.observations import is_sequence

MASK = "action_mask"
"""The key of the legal actions in an `info`, or in an observation."""
_WHERE = "the action mask"
_FREE = 2  # in the mask of a MultiBinary, where 0 and 1 force that value


def without_mask(entries: Any) -> dict[str, Any]:
    """The other entries of a dict, or of a `Dict` space."""
    return {key: entry for key, entry in entries.items() if key != MASK}


def legal_actions(space: Any, mask: Any, where: str = _WHERE) -> list[int]:
    """Of a `Discrete` space, counted from 0."""
    count = int(space.n)
    if mask is None:
        return list(range(count))
    return _flags(mask, count, where, space).nonzero()[0].tolist()


def for_sampling(space: Any, mask: Any, over: bool = False, where: str = _WHERE) -> Any:
    """The mask in the form that Gymnasium's `sample` takes. None allows everything.

    Once the game is `over`, a mask may allow nothing.
    """
    if mask is None:
        return None
    if isinstance(space, spaces.Discrete):
        return _flags(mask, int(space.n), where, space)
    if isinstance(space, spaces.MultiDiscrete):
        return _by_number(space, space.nvec, mask, where)
    if isinstance(space, spaces.MultiBinary):
        return _switches(space, mask, over, where)
    if isinstance(space, spaces.Tuple):
        if not is_sequence(mask, len(space)):
            raise _refusal(where, mask, space, f"a tuple of {len(space)} masks")
        return tuple(
            for_sampling(part, mask[at], over, f"{where}[{at}]") for at, part in enumerate(space)
        )
    if isinstance(space, spaces.Dict):
        needed = {key for key, part in space.items() if not isinstance(part, spaces.Box)}
        if not (isinstance(mask, Mapping) and needed <= mask.keys() <= space.spaces.keys()):
            raise _refusal(where, mask, space, f"a dict of masks with the keys {list(space)}")
        return {
            key: for_sampling(part, mask.get(key), over, f"{where}[{key!r}]")
            for key, part in space.items()
        }
    values = as_numbers(mask)
    if values is None or (values != 1).any():
        raise _refusal(where, mask, space, "none: only discrete actions can be masked")
    return None


def allowed_by_both(space: Any, one: Any, other: Any, over: bool = False) -> Any:
    """From two masks as `for_sampling` gives them."""
    if one is None or other is None:
        return other if one is None else one
    if isinstance(space, spaces.Dict):
        return {key: allowed_by_both(space[key], one[key], other[key], over) for key in one}
    if isinstance(one, tuple):
        parts = space.spaces if isinstance(space, spaces.Tuple) else [space] * len(one)
        return tuple(allowed_by_both(*each, over) for each in zip(parts, one, other, strict=True))
    if not isinstance(space, spaces.MultiBinary):
        return one & other
    if not over and (one + other == 1)[one != other].any():
        raise InvalidOutput(f"two action masks for {space} force a switch to different values")
    return np.minimum(one, other)


def _flags(mask: Any, count: int, where: str, space: Any) -> np.ndarray:
    is_bytes = type(mask) is np.ndarray and mask.shape == (count,) and mask.dtype.char in "?bB"
    if is_bytes and not mask.tobytes().translate(None, b"\0\1"):  # the usual form, checked quickly
        return mask.view(np.int8)
    values = as_numbers(mask)
    if values is not None and same_shape(values.shape, (count,)):
        flags = values.astype(bool)
        if values.dtype == bool or not np.count_nonzero(flags != values):
            return flags.view(np.int8).ravel()
    raise _refusal(where, mask, space, f"a row of {count} flags there, each 0 or 1, or a bool")


def _by_number(space: Any, counts: np.ndarray, mask: Any, where: str) -> Any:
    """Tuples that are nested as `counts` is."""
    if not counts.ndim:
        return _flags(mask, int(counts), where, space)
    total, row = int(counts.sum()), as_numbers(mask)
    if row is not None and same_shape(row.shape, (total,)):  # as in MaskablePPO
        ends = np.cumsum([each.sum() for each in counts[:-1]], dtype=int)
        mask = np.split(_flags(row, total, where, space), ends)
    elif not is_sequence(mask, len(counts)) or (row is not None and row.ndim == 1):
        raise _refusal(where, mask, space, f"{len(counts)} rows of flags, or one row of {total}")
    return tuple(
        _by_number(space, each, mask[at], f"{where}[{at}]") for at, each in enumerate(counts)
    )


def _switches(space: Any, mask: Any, over: bool, where: str) -> np.ndarray:
    values, count = as_numbers(mask), math.prod(space.shape)
    if values is not None and same_shape(values.shape, space.shape):
        values = values.reshape(space.shape)
        if values.dtype == bool:
            return values.astype(np.int8) * _FREE
        # Without a 2, a 1 could mean "must be on" or "may be on". Gymnasium's int8 means "must".
        clear = values.dtype == np.int8 or (values == _FREE).any() or not values.any()
        if clear and ((values == 0) | (values == 1) | (values == _FREE)).all():
            return values.astype(np.int8)
    elif values is not None and any(
        same_shape(values.shape, pairs) for pairs in ((2 * count,), (count, 2), (*space.shape, 2))
    ):
        off, on = _flags(values.ravel(), 2 * count, where, space).reshape(-1, 2).T
        if not over and not (off | on).all():
            raise InvalidOutput(
                f"{where} is {brief(mask)}, which lets switch {(off | on).argmin()} of {space} be "
                "neither off nor on"
            )
        return (on + (on & off)).reshape(space.shape)
    forms = (
        f"{count} bools (true: may be on), an int8 array of {count} (0: off, 1: on, 2: either), "
        f"or {2 * count} flags (may be off, may be on, for each in turn)"
    )
    raise _refusal(where, mask, space, forms)


def _refusal(where: str, mask: Any, space: Any, wanted: str) -> InvalidOutput:
    values = as_numbers(mask)
    form = f" ({values.dtype}, shape {values.shape})" if values is not None and values.ndim else ""
    return InvalidOutput(f"{where} is {brief(mask)}{form}, and {named(space)} takes {wanted}")

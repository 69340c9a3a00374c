"""Moving the rows of arrays. NumPy spends a call on each, which is most of a short row's cost."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from arena.core.kernels import kernel

WORD = 8  # bytes


def rows_at(source: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`source[rows]`, for rows from 0 up."""
    if source.ndim == 1:
        return source.take(rows)
    taken = np.empty((len(rows), *source.shape[1:]), source.dtype)
    copy_rows(source, rows, taken)
    return taken


def copy_rows(
    source: np.ndarray, rows: np.ndarray, target: np.ndarray, slots: np.ndarray | None = None
) -> None:
    """`target[slots] = source[rows]`, one after the other, or without slots to its first rows.

    The target is contiguous, and may be the source.
    """
    if not (len(rows) and source.size):
        return
    if source.shape[1:] != target.shape[1:] or not target.flags.c_contiguous:
        raise ValueError(f"Rows of {source.shape} do not go into those of {target.shape}.")
    source = np.ascontiguousarray(source, target.dtype)
    slots = rows[:0] if slots is None else slots
    if not _copy(as_bytes(source), rows, as_bytes(target), slots):
        raise IndexError("A row is out of bounds.")


def as_bytes(contiguous: np.ndarray) -> np.ndarray:
    return contiguous.reshape(len(contiguous), -1).view(np.uint8)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(64).as_pointer())


@intrinsic
def word_at(_: Any, rows: Any, offset: Any) -> Any:
    """The eight bytes at any offset into a contiguous array, as one number."""

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=1)

    return types.uint64(rows, types.intp), emit


@intrinsic
def _put_word(_: Any, rows: Any, offset: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)

    return types.void(rows, types.intp, types.uint64), emit


@kernel
def _copy(source: np.ndarray, rows: np.ndarray, target: np.ndarray, slots: np.ndarray) -> bool:
    width = source.shape[1]
    for at in range(len(rows)):
        row, slot = rows[at], slots[at] if len(slots) else at
        if not (0 <= row < len(source) and 0 <= slot < len(target)):
            return False
        here, there = row * width, slot * width
        if width < WORD:
            for place in range(WORD - 1):
                if place < width:
                    target[slot, place] = source[row, place]
            continue
        for word in range((width - 1) // WORD):
            _put_word(target, there + word * WORD, word_at(source, here + word * WORD))
        _put_word(target, there + width - WORD, word_at(source, here + width - WORD))
    return True

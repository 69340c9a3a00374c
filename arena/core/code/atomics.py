"""Updates of an array's item that the threads of a kernel can make at the same time.

Without Numba they are plain updates, and need a single thread.
"""

from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from arena.core.code.kernels import JIT


def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Its address, and then the other arguments in its type."""
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    place = context.cast(builder, arguments[1], signature.args[1], types.intp)
    given = zip(arguments[2:], signature.args[2:], strict=True)
    address = cgutils.get_item_pointer(context, builder, kind, array, [place])
    return [address, *(context.cast(builder, *each, kind.dtype) for each in given)]


@intrinsic
def _compiled_add(_: Any, array: Any, place: Any, amount: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operation = "fadd" if isinstance(array.dtype, types.Float) else "add"
        return builder.atomic_rmw(
            operation, *_item(context, builder, signature, arguments), "acq_rel"
        )

    return array.dtype(array, place, amount), emit


@intrinsic
def _compiled_swap(_: Any, array: Any, place: Any, expected: Any, new: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pair = builder.cmpxchg(*_item(context, builder, signature, arguments), "acq_rel", "acquire")
        return builder.extract_value(pair, 0)

    return array.dtype(array, place, expected, new), emit


def _plain_add(array: Any, place: Any, amount: Any) -> Any:
    before = array[place]
    array[place] += amount
    return before


def _plain_swap(array: Any, place: Any, expected: Any, new: Any) -> Any:
    if (before := array[place]) == expected:
        array[place] = new
    return before


atomic_add = _compiled_add if JIT else _plain_add
"""`atomic_add(array, place, amount)` gives the item as it was before. The place is not checked."""
compare_and_swap = _compiled_swap if JIT else _plain_swap
"""`compare_and_swap(array, place, expected, new)` likewise."""

"""How arena's own loops are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """It lets other threads run. It is cached beside its source, or else in the user's cache."""
    if function is None:
        return partial(kernel, **options)
    try:
        return njit(cache=True, nogil=True, **options)(function)
    except RuntimeError:  # neither can be written, as in many containers
        return njit(nogil=True, **options)(function)

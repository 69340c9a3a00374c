"""`state` and `restore` for an object that only has to name what a checkpoint holds."""

from operator import attrgetter
from typing import Any, ClassVar

import numpy as np


def attributes(*names: str, **by_key: str) -> dict[str, str]:
    """By its key in a checkpoint, each attribute's name. A plain name's key drops the `_`."""
    return {name.lstrip("_"): name for name in names} | by_key


class Checkpointed:
    """An attribute is a plain value, an array, a random generator, or has a `state` of its own.

    It may also be a list of arrays or such objects. All but plain values are restored in place.
    """

    _checkpointed: ClassVar[dict[str, str]] = {}

    def state(self) -> dict[str, Any]:
        return {key: _state_of(attrgetter(name)(self)) for key, name in self._checkpointed.items()}

    def restore(self, state: dict[str, Any]) -> None:
        for key, name in self._checkpointed.items():
            part = attrgetter(name)(self)
            if isinstance(part, int | float):
                setattr(self, name, state[key])
            else:
                _restore(part, state[key])


def _state_of(part: Any) -> Any:
    if isinstance(part, list):
        return list(map(_state_of, part))
    if isinstance(part, np.random.Generator):
        return part.bit_generator.state
    return part if isinstance(part, int | float | np.ndarray) else part.state()


def _restore(part: Any, state: Any) -> None:
    if isinstance(part, list):
        for each, saved in zip(part, state, strict=True):
            _restore(each, saved)
    elif isinstance(part, np.random.Generator):
        part.bit_generator.state = state
    elif isinstance(part, np.ndarray):
        part[:] = state
    else:
        part.restore(state)

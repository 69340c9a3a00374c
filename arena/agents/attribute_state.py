"""The default `state` and `restore` of a user's learner, which go through its attributes."""

from typing import Any

import numpy as np

from arena.core.policy import Policy
from arena.core.settings import Settings
from arena.core.spec import GameSpec

_REMADE = GameSpec, Settings


def state_of(thing: Any, within: tuple[int, ...] = ()) -> Any:
    """A module gives its `state_dict`, a policy its attributes, and a plain value itself."""
    if hasattr(thing, "state_dict"):
        return thing.state_dict()
    if isinstance(thing, np.random.Generator):
        return thing.bit_generator.state
    if hasattr(thing, "get_state"):  # torch's generators
        return thing.get_state()
    if _holds_objects(thing) or not within:
        within = (*within, id(thing))
        parts = _parts(thing).items()
        return {key: state_of(part, within) for key, part in parts if id(part) not in within}
    return thing


def restored(thing: Any, state: Any, is_root: bool = False) -> Any:
    """`thing` itself wherever it can be changed in place, since others may hold it too."""
    if hasattr(thing, "state_dict"):
        thing.load_state_dict(state)
    elif isinstance(thing, np.random.Generator):
        thing.bit_generator.state = state
    elif hasattr(thing, "get_state"):
        thing.set_state(state)
    elif is_root or _holds_objects(thing):
        parts = _parts(thing)
        for key, saved in state.items():
            part = restored(parts.get(key), saved)
            if part is not parts.get(key) or key not in parts:
                (thing if isinstance(thing, list | dict) else vars(thing))[key] = part
    elif type(thing) is not type(state):
        return state
    elif getattr(thing, "shape", None) == getattr(state, "shape", ()) and thing.ndim:
        (thing if isinstance(thing, np.ndarray) else thing.detach())[...] = state
    elif hasattr(thing, "requires_grad") and thing.shape == state.shape:
        thing.detach().copy_(state)
    elif isinstance(thing, dict | set):
        thing.clear()
        thing.update(state)
    elif isinstance(thing, list):
        thing[:] = state
    else:
        return state
    return thing


def _holds_objects(thing: Any) -> bool:
    if isinstance(thing, list | tuple | dict):
        items = thing.values() if isinstance(thing, dict) else thing
        return any(isinstance(item, Policy) or hasattr(item, "state_dict") for item in items)
    return isinstance(thing, Policy)


def _parts(thing: Any) -> dict[Any, Any]:
    """Without what the constructor makes again: specs, settings and functions."""
    if isinstance(thing, list | tuple):
        return dict(enumerate(thing))
    named = thing if isinstance(thing, dict) else vars(thing)
    return {
        key: part
        for key, part in named.items()
        if hasattr(part, "state_dict") or not (callable(part) or isinstance(part, _REMADE))
    }

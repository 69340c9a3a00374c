"""A torch module as arrays and JSON values: the names of its classes, and their attributes.

Reading one imports nothing and calls no constructor. A name is looked up among torch's own layers,
and among the classes of modules that the program has already defined.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import nn

from arena.agents.state_encoding import decode_state, encode_state
from arena.core.code.fingerprint import content_hash
from arena.core.errors import ArenaError, Unregistered, notify
from arena.core.settings import Settings
from arena.core.spec import GameSpec

_ACTIVATIONS = ("relu", "leaky_relu", "gelu", "silu", "elu", "selu", "mish", "softplus")
_FUNCTIONS = {
    f"{library.__name__}.{name}": getattr(library, name)
    for library in (torch, nn.functional)
    for name in (*_ACTIVATIONS, "tanh", "sigmoid")
    if hasattr(library, name)
}
_LAYERS = "torch.nn.modules."


def encode_module(module: nn.Module, seen: dict[int, int] | None = None) -> dict[str, Any]:
    kind, seen = type(module), {} if seen is None else seen
    if id(module) in seen:  # a layer that is used twice
        return {"same": seen[id(module)]}
    if not _may_be_stored(kind):
        raise ArenaError(
            f"A file cannot hold a {kind.__name__}. Use the module as it was before torch "
            "compiled, scripted, parametrized or wrapped it."
        )
    seen[id(module)], state = len(seen), dict(module.__getstate__())
    blank, children = vars(nn.Module()), state.pop("_modules")
    attributes = {
        name: _encoded(value, f"{kind.__name__}.{name}")
        for name, value in state.items()
        if name != "training" and not (name in blank and not value)
    }
    parts = [
        [name, None if part is None else encode_module(part, seen)]
        for name, part in children.items()
    ]
    origin = {"class": kind.__qualname__, "in": kind.__module__, "code": _code_of(kind)}
    return origin | {"state": attributes, "parts": parts}


def decode_module(
    encoded: dict[str, Any], spec: GameSpec, seen: list[nn.Module] | None = None
) -> nn.Module:
    seen = [] if seen is None else seen
    if "same" in encoded:
        return seen[encoded["same"]]
    kinds = _find(nn.Module, encoded["class"], encoded["in"])
    if not (kind := next((each for each in kinds if _code_of(each) == encoded["code"]), None)):
        notify(
            f"This agent was saved with other code than that of {kinds[0].__qualname__}.forward in "
            f"{kinds[0].__module__}, with which it now plays. Check that this is its class."
        )
    seen.append(module := object.__new__(kind or kinds[0]))
    state = vars(nn.Module()) | {"training": False}
    for name, value in encoded["state"].items():
        state[name] = _decoded(value, spec)
    state["_modules"] = {
        name: part and decode_module(part, spec, seen) for name, part in encoded["parts"]
    }
    module.__setstate__(state)
    if isinstance(module, nn.RNNBase):  # which lists its weights a second time
        module._init_flat_weights()
    return module


def _code_of(kind: Any) -> str:
    """A hash of a user's `forward`, by which two classes of one name are told apart."""
    return "" if kind.__module__.startswith(_LAYERS) else content_hash(kind.forward)[0]


def _encoded(value: Any, place: str) -> dict[str, Any]:
    if isinstance(value, GameSpec):
        return {"spec": True}
    if isinstance(value, Settings):
        kind = type(value)
        return {"settings": [kind.__qualname__, kind.__module__, value.model_dump(mode="json")]}
    if names := [name for name, function in _FUNCTIONS.items() if function is value]:
        return {"function": names[0]}
    if place.endswith("._flat_weights"):
        return {"value": []}
    try:
        return {"value": encode_state(value, place)}
    except ArenaError:
        raise ArenaError(
            f"An agent file cannot hold {place}, which is {value!r:.60}. A module's attributes may "
            "be modules, tensors, numbers, text, lists of numbers, and its game's spec. Put "
            "several modules into an nn.ModuleList, and call any function in forward."
        ) from None


def _decoded(encoded: dict[str, Any], spec: GameSpec) -> Any:
    if "settings" in encoded:
        name, module, values = encoded["settings"]
        return _find(Settings, name, module)[0].checked(values, "setting")
    if "function" in encoded:
        return _FUNCTIONS[encoded["function"]]
    return spec if "spec" in encoded else decode_state(encoded["value"], "cpu")


def _find(base: type, name: str, module: str) -> list[Any]:
    """The likeliest first. A script's module has another name when it runs as a plugin."""
    is_layer = module.startswith(_LAYERS)
    named = [kind for kind in _subclasses(base) if kind.__qualname__ == name]
    named = [kind for kind in named if kind.__module__.startswith(_LAYERS) == is_layer]
    found = list(filter(_may_be_stored, named))
    if not found:
        raise Unregistered(
            f"This agent needs the class {name!r:.80}. Import the file that defines it, or pass "
            "that as --plugin."
        )
    return sorted(found[::-1], key=lambda kind: kind.__module__ != module)


def _subclasses(base: Any) -> Iterator[type]:
    for kind in base.__subclasses__():
        yield kind
        yield from _subclasses(kind)


def _may_be_stored(kind: type) -> bool:
    """The rest of torch has modules that make code of their attributes."""
    libraries = (each.__module__ for each in kind.__mro__)
    return all(name.startswith(_LAYERS) for name in libraries if name.startswith("torch."))

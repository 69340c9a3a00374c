"""The default `state` and `restore` of a user's learner, which go through its attributes.

A resume calls the constructor again. What that makes is restored in place, because others may hold
it too, as an optimiser holds a module's weights. What was made later is rebuilt from its contents.
"""

import inspect
import random
import sys
from collections import deque, namedtuple
from pathlib import PurePath
from typing import Any

import numpy as np

from arena.agents.state_encoding import encode_state
from arena.core.code.bytecode import is_arenas
from arena.core.code.fingerprint import is_users
from arena.core.errors import ArenaError
from arena.core.policy import Policy
from arena.core.settings import Settings
from arena.core.spec import GameSpec
from arena.envs.trajectories import Trajectories

ORIGINALS = "_made_by_constructor"
"""The attribute that holds those objects, by their path from the learner."""
_SCALARS = type(None), bool, int, float, complex, str, bytes, np.generic
_SEQUENCES: dict[str, Any] = {"list": list, "tuple": tuple, "deque": deque}


def originals(thing: Any, path: str = "self", found: Any = None) -> dict[str, Any]:
    """All that can be changed in place, in a learner that has just been made."""
    found = {} if found is None else found
    if not isinstance(thing, _SCALARS) and id(thing) not in found:
        found[id(thing)] = path, thing
        for key, part in (_parts(thing, path == "self") or {}).items():
            originals(part, f"{path}.{key}", found)
    return dict(found.values()) if path == "self" else {}


def state_of(learner: Any) -> dict[str, Any]:
    paths = {id(thing): path for path, thing in vars(learner)[ORIGINALS].items()}
    seen: dict[int, int] = {}

    def encoded(thing: Any, path: str) -> dict[str, Any]:
        if isinstance(thing, _SCALARS):
            return {"value": thing}
        if id(thing) in seen:
            return {"same": seen[id(thing)]}
        node: dict[str, Any] = {"number": seen.setdefault(id(thing), len(seen))}
        node |= {"original": paths[id(thing)]} if id(thing) in paths else {}
        parts = _parts(thing, thing is learner)
        if parts is None:
            return node | _contents(thing, path, "original" in node)
        if not ("original" in node or _kind(thing)):
            raise _refusal(path, thing, "is made after __init__")
        nodes = [encoded(part, f"{path}.{key}") for key, part in parts.items()]
        node |= {"maxlen": thing.maxlen} if isinstance(thing, deque) else {}
        node |= {"fields": thing._fields} if _kind(thing) == "record" else {}
        return node | {"kind": _kind(thing), "keys": list(parts), "parts": nodes}

    return {"attributes": encoded(learner, "self")}


def restore_attributes(learner: Any, state: dict[str, Any], device: str) -> None:
    made = vars(learner)[ORIGINALS]
    seen: dict[int, Any] = {}

    def decoded(node: dict[str, Any]) -> Any:
        if "number" not in node:
            return seen[node["same"]] if "same" in node else node["value"]
        if "original" in node and node["original"] not in made:
            raise ArenaError(f"The learner's __init__ no longer makes {node['original']}.")
        seen[node["number"]] = thing = made.get(node.get("original"))
        if "parts" in node:
            thing = _filled(thing, node, list(map(decoded, node["parts"])))
        else:
            thing = _with_contents(thing, node, learner.spec, device)
        seen[node["number"]] = thing
        return thing

    decoded(state["attributes"])


def _parts(thing: Any, is_learner: bool) -> dict[Any, Any] | None:
    """Of a container or of a user's object. None for a thing that is saved as a whole."""
    if isinstance(thing, dict | list | tuple | deque):
        parts = dict(thing) if isinstance(thing, dict) else dict(enumerate(thing))
        is_plain = all(isinstance(part, _SCALARS) for part in parts.values())
        return None if is_plain else parts
    walked = isinstance(thing, Trajectories) or (isinstance(thing, Policy) and not _is_code(thing))
    if not (is_learner or walked or (_is_users(thing) and not hasattr(thing, "state_dict"))):
        return None
    kept = (key for key, part in vars(thing).items() if not _is_code(part))
    return {key: vars(thing)[key] for key in kept if key not in (ORIGINALS, "device")}


def _is_code(thing: Any) -> bool:
    """Or anything else that learning leaves as the constructor makes it."""
    is_trained = (
        isinstance(thing, Policy) and is_arenas(type(thing)) and not hasattr(thing, "module")
    )
    is_constant = isinstance(thing, GameSpec | Settings | PurePath | range)
    return inspect.isroutine(thing) or inspect.isclass(thing) or is_constant or is_trained


def _is_users(thing: Any) -> bool:
    """Whether it is an object of a class that is neither arena's nor an installed library's."""
    return hasattr(thing, "__dict__") and is_users(type(thing)) and not _is_code(thing)


def _kind(thing: Any) -> str:
    """Of what can be rebuilt from its parts. It is empty for any other object."""
    kinds = _SEQUENCES | {"dict": dict, "rows": Trajectories}
    is_named = hasattr(thing, "_fields")
    return "record" if is_named else next((k for k in kinds if isinstance(thing, kinds[k])), "")


def _filled(thing: Any, node: dict[str, Any], parts: list[Any]) -> Any:
    kind, by_key = node["kind"], dict(zip(node["keys"], parts, strict=True))
    if thing is None:
        if kind in _SEQUENCES:
            return deque(parts, node["maxlen"]) if kind == "deque" else _SEQUENCES[kind](parts)
        if kind == "record":
            return namedtuple("Record", node["fields"])(*parts)
        return Trajectories(**by_key) if kind == "rows" else by_key
    if isinstance(thing, tuple):
        return thing
    if kind in ("list", "deque", "dict"):
        return _refilled(thing, by_key if kind == "dict" else parts)
    vars(thing).update(by_key)
    return thing


def _refilled(container: Any, items: Any) -> Any:
    items = dict(items) if isinstance(container, dict) else list(items)
    container.clear()
    if isinstance(container, dict):
        for key, item in items.items():
            container[key] = item
    else:
        (container.update if isinstance(container, set) else container.extend)(items)
    return container


def _contents(thing: Any, path: str, is_original: bool) -> dict[str, Any]:
    if hasattr(thing, "named_modules") and not (is_original or _is_code(thing)):
        from arena.agents.networks.module_encoding import encode_module  # which imports torch

        return {"module": encode_module(thing), "training": thing.training}
    if (contents := _in_place_contents(thing)) is not None:
        if not is_original:
            raise _refusal(path, thing, "is made after __init__")
        return contents
    try:
        encode_state(thing, path)
    except ArenaError:
        raise _refusal(path, thing, "has no state_dict and load_state_dict") from None
    return {"value": thing}


def _in_place_contents(thing: Any) -> dict[str, Any] | None:
    """Of what only its constructor can make. None for a value."""
    if _is_code(thing):
        return {}
    if hasattr(thing, "state_dict"):
        modules = thing.named_modules() if hasattr(thing, "named_modules") else ()
        plain = {name: _plain_attributes(part) for name, part in modules}
        return {"state_dict": thing.state_dict(), "plain": plain}
    if isinstance(thing, np.random.Generator):
        return {"generator": thing.bit_generator.state}
    if isinstance(thing, random.Random):
        return {"generator": thing.getstate()}
    return {"generator": thing.get_state()} if hasattr(thing, "get_state") else None


def _with_contents(thing: Any, node: dict[str, Any], spec: GameSpec, device: str) -> Any:
    if "module" in node:
        from arena.agents.networks.module_encoding import decode_module  # which imports torch

        return decode_module(node["module"], spec).to(device).train(node["training"])
    if "state_dict" in node:
        thing.load_state_dict(node["state_dict"])
        for name, plain in node["plain"].items():
            vars(thing.get_submodule(name)).update(plain)
    elif "generator" in node and hasattr(thing, "bit_generator"):
        thing.bit_generator.state = node["generator"]
    elif "generator" in node:
        (thing.setstate if isinstance(thing, random.Random) else thing.set_state)(node["generator"])
    elif "value" in node and isinstance(thing, dict | list | set | deque):
        return _refilled(thing, node["value"])
    elif "value" in node and isinstance(thing, np.ndarray):
        if thing.flags.writeable:
            thing[...] = node["value"]
    elif "value" in node and hasattr(thing, "requires_grad"):
        thing.detach().copy_(node["value"].detach())
    elif thing is None:
        return node["value"]
    return thing


def _plain_attributes(module: Any) -> dict[str, Any]:
    """Those that a `state_dict` leaves out, such as a temperature that falls."""
    kinds = bool, int, float, np.ndarray, sys.modules["torch"].Tensor
    return {key: value for key, value in vars(module).items() if isinstance(value, kinds)}


def _refusal(path: str, thing: Any, cause: str) -> ArenaError:
    return ArenaError(
        f"A checkpoint cannot hold {path:.200}, a {type(thing).__name__} that {cause}. Change "
        "that, or give the learner its own state() and restore(state)."
    )

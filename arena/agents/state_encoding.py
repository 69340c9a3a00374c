"""The state of a user's learner, as the arrays and JSON values that a file can hold.

Anything else becomes `{"$type": NAME, "value": ...}`, and comes back as the type that it was.
"""

import sys
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from arena.core.errors import ArenaError

_TYPE = "$type"
_SEQUENCES: dict[str, Any] = {kind.__name__: kind for kind in (tuple, set, frozenset)}
_MAPPINGS: dict[str, Any] = {kind.__name__: kind for kind in (OrderedDict, Counter, dict)}
_FACTORIES: dict[str, Any] = {kind.__name__: kind for kind in (int, float, list, dict, set)}


def _tagged(kind: str, value: Any, **more: Any) -> dict[str, Any]:
    return {_TYPE: kind, "value": value, **more}


def encode_state(node: Any, place: str) -> Any:
    """`place` names the node in an error. The result shares memory with it."""
    if isinstance(node, np.generic):
        return _tagged("scalar", _encoded_array(np.asarray(node), place))
    if node is None or isinstance(node, bool | int | float | str):
        return node
    if isinstance(node, np.ndarray):
        return _encoded_array(node, place)
    if isinstance(node, Mapping):
        return _encoded_mapping(node, place)
    if isinstance(node, list | tuple | set | frozenset | deque):
        return _encoded_sequence(node, place)
    if isinstance(node, bytes):
        return _tagged("bytes", np.frombuffer(node, np.uint8))
    if isinstance(node, complex):
        return _tagged("complex", [node.real, node.imag])
    if torch := sys.modules.get("torch"):
        if isinstance(node, torch.Tensor) and not node.is_quantized:
            return _encoded_tensor(torch, node, place)
        if isinstance(node, torch.dtype | torch.device):
            return _tagged(type(node).__name__, str(node))
    raise _unstorable(place, f"of the type {type(node).__name__}")


def _unstorable(place: str, what: str) -> ArenaError:
    return ArenaError(
        f"{place:.200} is {what}, which a checkpoint cannot hold. Return tensors, arrays, numbers "
        "and text, in dicts, lists and tuples: for a module or an optimiser, its state_dict()."
    )


def _encoded_array(array: np.ndarray, place: str) -> Any:
    """An infinity may be meant, as in a mask, so only NaN is left to count as divergence."""
    if array.dtype.hasobject or array.dtype.names:
        raise _unstorable(place, "an array of objects or records")
    infinite = array.dtype.kind == "f" and np.isinf(array).any() and not np.isnan(array).any()
    if array.dtype.kind in "biuf" and array.itemsize <= 8 and not infinite:
        return array
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return _tagged("array", data, dtype=array.dtype.str, shape=list(array.shape))


def _encoded_tensor(torch: Any, tensor: Any, place: str) -> dict[str, Any]:
    plain = tensor.detach().cpu().to_dense()
    if plain.is_floating_point() and plain.dtype not in (torch.half, torch.float, torch.double):
        plain = plain.float()  # NumPy lacks bfloat16 and the like, which this holds exactly
    elif plain.is_complex():
        plain = plain.cdouble()
    flags = {
        "gpu": not tensor.is_cpu,
        "sparse": tensor.is_sparse,
        "parameter": isinstance(tensor, torch.nn.Parameter),
        "requires_grad": tensor.requires_grad and tensor.is_leaf,
    }
    array = _encoded_array(plain.numpy(force=True), place)
    return _tagged("tensor", array, dtype=str(tensor.dtype), flags=[f for f in flags if flags[f]])


def _encoded_sequence(node: Any, place: str) -> Any:
    items = [encode_state(item, f"{place}[{at}]") for at, item in enumerate(node)]
    if isinstance(node, deque):
        return _tagged("deque", items, maxlen=node.maxlen)
    if hasattr(node, "_fields"):
        return _tagged("namedtuple", items, fields=list(node._fields))
    kinds = [name for name, kind in _SEQUENCES.items() if isinstance(node, kind)]
    return _tagged(kinds[0], items) if kinds else items


def _encoded_mapping(node: Mapping[Any, Any], place: str) -> dict[str, Any]:
    values = [encode_state(value, f"{place}[{key!r}]") for key, value in node.items()]
    kind = next((name for name in _MAPPINGS if isinstance(node, _MAPPINGS[name])), "dict")
    more = {}
    for name, factory in _FACTORIES.items():
        if getattr(node, "default_factory", None) is factory:
            kind, more = "defaultdict", {"factory": name}
    if hasattr(node, "_metadata"):  # the versions by which torch's modules read their weights
        more = {"metadata": encode_state(node._metadata, place)}
    # A file names each array by its keys, joined by slashes.
    if kind == "dict" and all(type(k) is str and "/" not in k and k[:1] != "$" for k in node):
        return dict(zip(node, values, strict=True))
    return _tagged(
        kind, values, keys=[encode_state(key, f"A key of {place}") for key in node], **more
    )


def decode_state(node: Any, device: str) -> Any:
    """Tensors that were on a GPU go to `device`."""
    if isinstance(node, list):
        return [decode_state(item, device) for item in node]
    if not isinstance(node, dict):
        return node
    parts = {key: decode_state(value, device) for key, value in node.items()}
    if _TYPE not in parts:
        return parts
    kind, value = parts[_TYPE], parts["value"]
    if kind in _SEQUENCES:
        return _SEQUENCES[kind](value)
    if kind in _MAPPINGS or kind == "defaultdict":
        return _decoded_mapping(kind, parts)
    if kind in ("tensor", "dtype", "device"):
        return _decoded_torch(kind, parts, device)
    readers: dict[str, Callable[[], Any]] = {
        "scalar": lambda: value[()],
        "array": lambda: value.view(np.dtype(parts["dtype"])).reshape(parts["shape"]),
        "bytes": lambda: value.tobytes(),
        "complex": lambda: complex(*value),
        "deque": lambda: deque(value, parts["maxlen"]),
        "namedtuple": lambda: _record(tuple(parts["fields"]))(*value),
    }
    return readers[kind]()


@lru_cache
def _record(fields: tuple[str, ...]) -> Any:
    return namedtuple("Record", fields, rename=True)


def _decoded_mapping(kind: str, parts: dict[str, Any]) -> Any:
    items = dict(zip(parts["keys"], parts["value"], strict=True))
    if kind == "defaultdict":
        return defaultdict(_FACTORIES[parts["factory"]], items)
    mapping = _MAPPINGS[kind](items)
    if "metadata" in parts and kind == "OrderedDict":
        mapping._metadata = parts["metadata"]
    return mapping


def _decoded_torch(kind: str, parts: dict[str, Any], device: str) -> Any:
    import torch

    if kind == "device":
        return torch.device("cpu" if parts["value"] == "cpu" else device)
    dtypes = {str(each): each for each in vars(torch).values() if type(each) is torch.dtype}
    if kind == "dtype":
        return dtypes[parts["value"]]
    flags = parts["flags"]
    tensor = torch.tensor(parts["value"]).to(device if "gpu" in flags else "cpu")
    tensor = tensor.to(dtypes[parts["dtype"]])
    tensor = tensor.to_sparse() if "sparse" in flags else tensor
    tensor = torch.nn.Parameter(tensor, False) if "parameter" in flags else tensor
    return tensor.requires_grad_("requires_grad" in flags)

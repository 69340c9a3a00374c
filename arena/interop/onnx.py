"""An agent as an ONNX graph, which gives the same probabilities without arena."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from arena.agents.networks.architecture import LEAK
from arena.agents.networks.features import feature_count
from arena.agents.networks.moments import Moments
from arena.agents.networks.move_rows import MoveRows
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.mixture import Mixture
from arena.agents.policies.numpy_policy import NumpyPolicy
from arena.core.errors import ArenaError, needing_extra, notify
from arena.core.policy import Policy
from arena.core.spec import GameSpec
from arena.core.storage.files import PathLike, check_new, replacing, user_path
from arena.core.version import __version__

with needing_extra("onnx", "Exporting to ONNX"):
    from onnx import TensorProto, checker, helper, numpy_helper

FORMAT_VERSION = 1
_OPSET, _IR_VERSION = 17, 8
_FLOAT, _DOUBLE = TensorProto.FLOAT, TensorProto.DOUBLE


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add a node. An input is the name of a value, or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def export_onnx(policy: Policy, file: PathLike) -> dict[str, str]:
    """Returns the type and shape of each input and output, by name."""
    path = user_path(file)
    if path.suffix.lower() != ".onnx":
        raise ArenaError(f"An ONNX graph goes to a file that ends in .onnx, not {path}.")
    check_new(path)
    if not isinstance(policy, StoredPolicy) or policy.runs_code:
        raise ArenaError(
            f"{policy.name} is code, which a graph cannot hold. Export an agent that one of "
            "arena's own learners trained, without a module of your own."
        )
    stored = policy.equivalent if isinstance(policy, Mixture) else policy.without_search()
    if policy.costly:
        notify(f"The graph holds the bare network of {policy.name}, without its search.")
    spec, graph, contents = policy.spec, _Graph(), stored.contents()
    plain = stored.kind in ("table", "linear") or (
        stored.kind == "network" and NumpyPolicy.reads(spec, contents)
    )
    if not plain or spec.continuous or spec.obs_fields or spec.listed:
        raise ArenaError(
            f"{policy.name} cannot be exported: a graph holds no q-table, blueprint, convolution, "
            "memory, dict of observations, continuous action or list of moves. Load it in Python "
            "with arena.load."
        )
    choices: list[str | int] = ["batch", len(spec.actions)]
    inputs = [
        helper.make_tensor_value_info("obs", _FLOAT, ["batch", *spec.obs_shape]),
        helper.make_tensor_value_info("legal", TensorProto.BOOL, choices),
    ]
    rows = graph("Flatten", "obs")
    if feature_count(spec) > np.prod(spec.obs_shape):
        inputs.append(helper.make_tensor_value_info("player", TensorProto.INT64, ["batch"]))
        seat = graph("Gather", np.eye(spec.seats, dtype=np.float32), "player")
        rows = graph("Concat", rows, seat, axis=1)
    if stored.kind == "table":
        chances = _looked_up(graph, rows, contents)
    elif stored.kind == "linear":
        chances = _chosen(graph, _linear(graph, rows, contents), contents)
    else:
        chances = _chosen(graph, _network(graph, rows, NumpyPolicy(spec, contents)), contents)
    graph("Where", "legal", chances, 0.0, output="probabilities")
    output = helper.make_tensor_value_info("probabilities", _FLOAT, choices)
    _write(path, spec, helper.make_graph(graph.nodes, "agent", inputs, [output], graph.constants))
    return {each.name: _described(each.type.tensor_type) for each in (*inputs, output)}


def _described(tensor: Any) -> str:
    shape = ", ".join(str(size.dim_param or size.dim_value) for size in tensor.shape.dim)
    return f"{helper.tensor_dtype_to_np_dtype(tensor.elem_type)} [{shape}]"


def _network(graph: _Graph, inputs: str, network: NumpyPolicy) -> str:
    rows = inputs
    if network.centre.any() or (network.scale != 1).any():
        rows = graph("Div", graph("Sub", rows, network.centre), network.scale)
    for linear, norm in network.layers:
        rows = graph("Gemm", rows, *linear, transB=1)
        rows = graph("LayerNormalization", rows, *norm) if norm else rows
        rows = _activated(graph, rows, network.activation)
    if network.moves:
        codes = graph("Gemm", rows, *network.head, transB=1)
        return _scores(graph, inputs, codes, network, network.moves)
    logits = (part[: len(network.spec.actions)] for part in network.head)  # without any values
    return graph("Gemm", rows, *logits, transB=1)


def _scores(graph: _Graph, inputs: str, codes: str, network: NumpyPolicy, moves: MoveRows) -> str:
    """Of all actions. The place -1 is a column of zeros, which is added after the last input."""
    first, *rest = network.move_layers
    of_features, of_inputs = np.split(first.weight.T, [moves.features.shape[1]])
    seen = graph(
        "Gather", graph("Pad", inputs, [0, 0, 0, 1]), moves.places.astype(np.int64), axis=1
    )
    rows = graph("Add", graph("MatMul", seen, of_inputs), moves.features @ of_features)
    rows = graph("Add", rows, graph("Unsqueeze", codes, [1]))
    for linear in rest:
        rows = graph("MatMul", _activated(graph, rows, network.activation), linear.weight.T)
        rows = graph("Add", rows, linear.bias)
    return graph("Flatten", rows)


def _activated(graph: _Graph, rows: str, activation: str) -> str:
    if activation == "gelu":
        gate = graph("Add", graph("Erf", graph("Mul", rows, 0.5**0.5)), 1.0)
        return graph("Mul", graph("Mul", rows, 0.5), gate)
    if activation == "leaky_relu":
        return graph("LeakyRelu", rows, alpha=LEAK)
    return graph({"relu": "Relu", "tanh": "Tanh"}[activation], rows)


def _linear(graph: _Graph, rows: str, contents: dict[str, Any]) -> str:
    moments = Moments(**contents["moments"])
    centred = graph("Sub", graph("Cast", rows, to=_DOUBLE), moments.mean.astype(float))
    scaled = (contents["weights"] / moments.deviation).T
    return graph("Cast", graph("MatMul", centred, scaled), to=_FLOAT)


def _chosen(graph: _Graph, outputs: str, contents: dict[str, Any]) -> str:
    temperature, exploration = float(contents["temperature"]), contents.get("exploration", 0)
    masked = graph("Where", "legal", graph("Div", outputs, temperature or 1.0), -np.inf)
    chances = graph("Softmax" if temperature else "Hardmax", masked, axis=1)
    if not exploration:
        return chances
    even = graph(
        "Div", float(exploration), graph("ReduceSum", graph("Cast", "legal", to=_FLOAT), [1])
    )
    return graph("Add", graph("Mul", chances, 1.0 - exploration), even)


def _looked_up(graph: _Graph, rows: str, contents: dict[str, Any]) -> str:
    """The table's nearest row. A situation that it does not list gets zeros."""
    known = np.hstack([contents["inputs"], contents["legal"]]).astype(np.float32)
    asked = graph("Concat", rows, graph("Cast", "legal", to=_FLOAT), axis=1)
    keys = graph("Identity", known)
    wide = (graph("Cast", each, to=_DOUBLE) for each in (asked, keys))
    closeness = graph("Gemm", *wide, -0.5 * (known.astype(float) ** 2).sum(axis=1), transB=1)
    nearest = graph("ArgMax", closeness, axis=1, keepdims=0)
    gap = graph("ReduceL1", graph("Sub", graph("Gather", keys, nearest), asked), axes=[1])
    chances = graph("Gather", contents["probabilities"].astype(np.float32), nearest)
    return graph("Where", graph("Equal", gap, 0.0), chances, 0.0)


def _write(path: Path, spec: GameSpec, graph: Any) -> None:
    model = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="arena",
        producer_version=__version__,
    )
    facts = {"format": "arena onnx", "version": FORMAT_VERSION, "game": spec.name}
    facts |= {"rules_version": spec.rules_version, "actions": json.dumps(spec.actions)}
    helper.set_model_props(model, {key: str(value) for key, value in facts.items()})
    checker.check_model(model, full_check=True)
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())

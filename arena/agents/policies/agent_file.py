"""The agent file: one policy, and the game that it plays."""

import pkgutil
from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from arena.agents.networks.architecture import Architecture, least_weights
from arena.core.errors import ArenaError, Diverged
from arena.core.policy import Policy
from arena.core.registry import Registry
from arena.core.settings import Settings
from arena.core.spec import GameSpec
from arena.core.storage.archive import Format, all_finite
from arena.core.storage.files import user_path

AGENT = Format("arena agent", 2)
FILE_NAME = "agent.safetensors"
"""What a run folder calls its agent."""
SNAPSHOTS = "snapshots"
"""And the folder of its earlier ones, which are named by the games played."""


class StoredPolicy(Policy):
    """A policy that a file can hold."""

    kind: ClassVar[str]
    spec: GameSpec
    file: Path | None = None
    """From which it was read."""
    runs_code = False
    """Whether a user's own code has a say in its play."""

    def __init__(self, name: str, spec: GameSpec) -> None:
        self.name, self.spec = name, spec
        self.origin: dict[str, Any] = {}
        """The learner that made it, and that learner's settings."""

    @abstractmethod
    def contents(self) -> dict[str, Any]:
        """Arrays and plain values."""

    @classmethod
    @abstractmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self: ...

    def definition(self) -> Any:
        return None if self.runs_code else (self.kind, self.contents())

    def without_search(self) -> "StoredPolicy":
        return self

    def made_with(self, config: Settings) -> Self:
        self.origin = {"learner": self.name, "config": config.model_dump(mode="json")}
        return self

    def packed(self) -> dict[str, Any]:
        return {"kind": self.kind, "origin": self.origin, "policy": self.contents()}

    def save(self, path: str | Path) -> None:
        packed = self.packed()
        if not all_finite(packed):
            raise Diverged("The agent's weights turned NaN or infinite, so it was not saved.")
        AGENT.write(user_path(path), {"game": self.spec.stored(), **_moves(self.spec), **packed})


def _moves(spec: GameSpec) -> dict[str, Any]:
    if spec.move_features is None:
        return {}
    moves = {"features": spec.move_features.shape[1], "bits": np.packbits(spec.move_features, 1)}
    return {"moves": moves if spec.move_inputs is None else moves | {"inputs": spec.move_inputs}}


def _spec_in(document: dict[str, Any]) -> GameSpec:
    spec = GameSpec.from_stored(document["game"])
    if not (spec.listed or "moves" in document):
        return spec
    moves = document["moves"]
    features = np.unpackbits(moves["bits"], axis=1)[:, : moves["features"]].astype(bool)
    return replace(spec, move_features=features, move_inputs=moves.get("inputs"))


_KINDS: Registry[type[StoredPolicy]] = Registry(
    "kind of agent",
    {
        "network": "arena.agents.policies.discrete:NetworkPolicy",
        "steering": "arena.agents.policies.continuous:ContinuousPolicy",
        "recurrent": "arena.agents.policies.recurrent:RecurrentPolicy",
        "module": "arena.agents.policies.torch_policy:TorchPolicy",
        "values": "arena.agents.policies.value_table:ValueTable",
        "linear": "arena.agents.policies.linear:LinearPolicy",
        "table": "arena.agents.policies.tabular:TablePolicy",
        "blueprint": "arena.agents.policies.blueprint:Blueprint",
        "mixture": "arena.agents.policies.mixture:Mixture",
        "search": "arena.agents.policies.tree_search:SearchAgent",
        "learner": "arena.agents.policies.plugin:PluginPolicy",
    },
)
_NUMPY_POLICY = "arena.agents.policies.numpy_policy:NumpyPolicy"


def unpacked(spec: GameSpec, packed: dict[str, Any], numpy_only: bool = False) -> StoredPolicy:
    """A `numpy_only` network needs no torch. It starts sooner, and is slower on large batches."""
    if packed["kind"] in ("network", "steering", "recurrent"):
        _check_network(spec, packed["kind"], packed["policy"])
    kind: Any = None
    if numpy_only and packed["kind"] == "network":
        kind = pkgutil.resolve_name(_NUMPY_POLICY)
    if not (kind and kind.reads(spec, packed["policy"])):
        kind = _KINDS.get(packed["kind"])
    of_its_network = {"numpy_only": numpy_only} if packed["kind"] == "search" else {}
    policy = kind.from_contents(spec, packed["policy"], **of_its_network)
    policy.origin = dict(packed["origin"])
    return policy


def _check_network(spec: GameSpec, kind: str, contents: dict[str, Any]) -> None:
    """Before it is built, at the size that the metadata claims."""
    if kind != "recurrent" and spec.continuous != (kind == "steering"):
        raise ValueError("its kind does not fit its game's actions")
    architecture = Architecture.checked(contents["architecture"], "network setting")
    weights, width = contents["weights"], 0
    if architecture.module:
        from arena.agents.networks.encoder import module_width  # which imports torch

        width = module_width(spec, architecture.module)
    if least_weights(spec, architecture, width) > sum(each.size for each in weights.values()):
        raise ValueError("its weights do not fit its game and architecture")
    wide = (each for each in weights.values() if each.dtype == float)
    overflows = any((abs(each) > np.finfo(np.float32).max).any() for each in wide)
    if overflows or np.any(weights.get("senses.deviation", 1) <= 0):
        raise ValueError("its weights or its normaliser are impossible")


def read_agent(path: Path, numpy_only: bool = False) -> Policy:
    """The file describes its game, so it opens whether or not that game is registered."""
    document = AGENT.read(path)
    with AGENT.parsing(path):
        if not all_finite(document):
            raise ArenaError("it holds numbers that are not finite")
        policy = unpacked(_spec_in(document), document, numpy_only)
    policy.file = path
    return policy

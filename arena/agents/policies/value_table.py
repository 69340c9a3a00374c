"""A policy from a table of action values, which grows as it meets states."""

from typing import Any, Self

import numpy as np

from arena.agents.learner import Explorer
from arena.agents.networks.features import feature_count, features
from arena.agents.policies.agent_file import StoredPolicy
from arena.core.batches import as_batch
from arena.core.distinct import distinct
from arena.core.errors import ArenaError
from arena.core.sampling import softmax
from arena.core.spec import GameSpec

MAX_BYTES = 1_000_000_000
_OVERHEAD = 120  # bytes of a dict's entry
_TIE = 1e-12  # a temperature at which only equal values share the choice
_UNKNOWN = -1


class ValueTable(StoredPolicy, Explorer):
    """In a situation that it has not met, every legal action is alike."""

    kind = "values"
    temperature: float
    exploration: float

    def __init__(self, name: str, spec: GameSpec, inputs: np.ndarray, values: np.ndarray) -> None:
        super().__init__(name, spec)
        self.values, self.temperature, self.exploration = values.astype(float), 0.0, 0.0
        self._row_of = {row.tobytes(): at for at, row in enumerate(inputs.astype(np.float32))}

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        seen, allowed = as_batch(self.spec, obs, legal)
        index, values = self.row_indices(features(self.spec, seen, player)), np.zeros(allowed.shape)
        values[index != _UNKNOWN] = self.values[index[index != _UNKNOWN]]
        chances = softmax(values, allowed, self.temperature or _TIE, self.exploration)
        return chances.reshape(np.shape(legal))

    def row_indices(self, inputs: np.ndarray, grow: bool = False) -> np.ndarray:
        first, inverse = distinct(inputs, np.zeros((len(inputs), 0), bool))
        known, keys = self._row_of, [row.tobytes() for row in inputs[first].astype(np.float32)]
        for key in keys if grow else ():
            known.setdefault(key, len(known))
        if len(known) > len(self.values):
            if len(known) * (len(keys[0]) + 16 * self.values.shape[1] + _OVERHEAD) > MAX_BYTES:
                raise ArenaError(
                    f"q-table has met {len(known):,} situations, which fill its limit of "
                    f"{MAX_BYTES / 1e9:g} GB. Choose a learner with a network, such as dqn."
                )
            self.values = np.pad(self.values, ((0, 2 * len(known) - len(self.values)), (0, 0)))
        return np.array([known.get(key, _UNKNOWN) for key in keys], np.int64)[inverse]

    def contents(self) -> dict[str, Any]:
        inputs = np.frombuffer(b"".join(self._row_of), np.float32)
        inputs = inputs.reshape(len(self._row_of), feature_count(self.spec))
        small = inputs.astype(np.uint8) if ((inputs >= 0) & (inputs < 256)).all() else inputs
        return {"inputs": small, "values": self.values[: len(inputs)]}

    @classmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self:
        inputs, values, count = contents["inputs"], contents["values"], len(contents["inputs"])
        if (inputs.shape, values.shape) != (
            (count, feature_count(spec)),
            (count, len(spec.actions)),
        ):
            raise ValueError("its table does not fit its game")
        return cls("agent", spec, inputs, values)

"""The situations of a batch for a network with memory, where no two are alike."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import torch

from arena.agents.networks.recurrent import Sequences
from arena.agents.policies.recurrent import PREVIOUS
from arena.core.errors import ArenaError
from arena.core.ragged import action_at
from arena.core.sampling import shuffled_parts
from arena.envs.trajectories import Trajectories, chained


class SequenceStates(NamedTuple):
    """It stands in for `UniqueStates`. A sequence is one seat's decisions in one game."""

    inputs: Sequences
    legal: np.ndarray
    inverse: np.ndarray
    trained: int

    @classmethod
    def of(cls, rows: Trajectories, inputs: np.ndarray, column: str) -> Self:
        """A sequence starts from the memory that the explorer has recorded in that column.

        The rows' actions are `by_column`.
        """
        if column not in rows.columns:
            raise ArenaError("With memory, learn needs rows that learner.explorer has played.")
        before, sequence, step = chained(rows.next, len(inputs))
        last = action_at(rows.choices, rows.action)[before[len(rows) :]]
        previous = np.concatenate([rows.columns[PREVIOUS], last])
        memory = rows.columns[column].take(sequence, axis=0)
        sequences = Sequences(inputs, previous, memory, sequence, step)
        return cls(sequences, rows.all_legal, np.arange(len(inputs)), len(rows))

    @property
    def features(self) -> np.ndarray:
        return self.inputs.inputs

    def forward(self, network: Any) -> tuple[torch.Tensor, np.ndarray]:
        outputs = network(self.inputs, self.legal)
        return outputs[: self.trained], outputs.detach().numpy()

    def parts(
        self, size: int, epochs: int, count: int, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Minibatches of whole sequences."""
        _, sequence = np.unique(self.inputs.sequence[:size], return_inverse=True)
        for part in shuffled_parts(sequence.max() + 1, epochs, count, rng):
            yield np.flatnonzero(np.isin(sequence, part))

"""A network with memory: a GRU or an LSTM between the hidden layers and the head."""

from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import nn

from arena.agents.networks.architecture import MAX_WEIGHTS, Architecture, NetworkShape
from arena.agents.networks.devices import find_device, to_device
from arena.agents.networks.network import NeuralNetwork, check_finite
from arena.core.errors import ArenaError
from arena.core.streams import subseed
from arena.core.system.generators import seeded_globals

Cell = Literal["gru", "lstm"]


@dataclass(frozen=True)
class Sequences:
    """What a recurrent network reads, with a row for each decision."""

    inputs: np.ndarray
    previous: np.ndarray
    """The seat's move before: its number, or -1; or a continuous action, or zeros."""
    memory: np.ndarray
    """Before the decision. Only that of a sequence's first row is read."""
    sequence: np.ndarray
    step: np.ndarray
    """The row's place in its sequence."""

    @classmethod
    def of_one_step(cls, inputs: np.ndarray, previous: np.ndarray, memory: np.ndarray) -> Self:
        rows = np.arange(len(inputs))
        return cls(inputs, previous, memory, rows, np.zeros_like(rows))

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        """With a row, they must hold all earlier ones of its sequence."""
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))


class RecurrentNetwork(NeuralNetwork):
    """The cell reads the last hidden layer and the seat's move before, and adds to that layer."""

    def __init__(
        self,
        shape: NetworkShape,
        architecture: Architecture,
        cell: Cell,
        seed: int,
        dueling: bool = False,
        device: str = "cpu",
    ) -> None:
        super().__init__(shape, architecture, seed, dueling, device)
        spec, width = shape.spec, self.head.in_features
        assert spec
        if not architecture.hidden or width * (8 * width + len(spec.actions)) > MAX_WEIGHTS:
            raise ArenaError(
                "A memory is as wide as the last hidden layer. There must be one, and the memory "
                f"may have at most {MAX_WEIGHTS:,} weights. Change agent.hidden."
            )
        self.kind, self._is_plain = cell, False
        self._move_features = spec.move_features if spec.listed else None
        self.memory_size = width * (1 + (cell == "lstm"))
        with seeded_globals(subseed(seed, "memory")):
            self.cell = (nn.GRU if cell == "gru" else nn.LSTM)(width, width)
            numbers = spec.move_features.shape[1] if spec.listed else len(spec.actions)
            self.move_codes = nn.Parameter(torch.randn(numbers, width) / width**0.5)
        self.to(find_device(device))

    def forward(self, inputs: Sequences, legal: np.ndarray | None = None) -> torch.Tensor:  # type: ignore[override]
        """The gradient flows back through time to the start of each sequence."""
        return self._unrolled(inputs, legal)[0]

    def predict(self, inputs: Sequences, legal: np.ndarray | None = None) -> np.ndarray:  # type: ignore[override]
        return self.step(inputs, legal)[0]

    @torch.inference_mode()
    def step(self, inputs: Sequences, legal: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The outputs; and for sequences of one step, the memory after it."""
        outputs, memory = self._unrolled(inputs, legal)
        return outputs.numpy(), memory.cpu().numpy()

    def _unrolled(
        self, inputs: Sequences, legal: np.ndarray | None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        device, starts = self.head.weight.device, np.flatnonzero(inputs.step == 0)
        hidden = self._hidden(inputs.inputs)
        codes = hidden + self._codes_of(inputs.previous)
        start: Any = to_device(inputs.memory[starts], device)[None]
        start = tuple(each.contiguous() for each in start.chunk(2, 2)) if self._is_lstm else start
        if len(starts) == len(inputs):
            recalled, end = self.cell(codes[None], start)
        else:  # as [steps, sequences], padded with copies of the first row
            column = np.empty(inputs.sequence.max() + 1, np.int64)
            column[inputs.sequence[starts]] = np.arange(len(starts))
            place = inputs.step * len(starts) + column[inputs.sequence]
            rows = np.zeros((inputs.step.max() + 1, len(starts)), np.int64)
            rows.put(place, np.arange(len(place)))
            padded = codes.index_select(0, to_device(rows.ravel(), device))
            recalled, end = self.cell(padded.view(*rows.shape, -1), start)
            recalled = recalled.flatten(0, 1).index_select(0, to_device(place, device))
        outputs = self._outputs(hidden + recalled.view(hidden.shape), inputs.inputs, legal).cpu()
        check_finite(outputs.detach().numpy())
        return outputs, (torch.cat(end, 2) if self._is_lstm else end)[0]

    @property
    def _is_lstm(self) -> bool:
        return self.kind == "lstm"

    def _codes_of(self, previous: np.ndarray) -> torch.Tensor:
        device = self.move_codes.device
        if previous.ndim == 2:
            return to_device(previous, device) @ self.move_codes
        made, moves = to_device(previous[:, None] >= 0, device), previous.clip(0)
        if self._move_features is None:
            return self.move_codes.index_select(0, to_device(moves, device)) * made
        return to_device(self._move_features[moves], device).float() @ self.move_codes * made

"""The head that scores each legal move from its features, where a game lists its moves."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import embedding

from arena.agents.networks.devices import to_device


class MoveScorer(nn.Module):
    """A state is encoded once: as a value, and as its part of each move's first layer.

    A move's score is that value, plus what those layers make of the move.
    """

    features: torch.Tensor

    def __init__(self, features: np.ndarray, widths: tuple[int, ...], activation: Any) -> None:
        super().__init__()
        self.register_buffer("features", torch.from_numpy(features), persistent=False)
        self.moves = nn.Linear(features.shape[1], widths[0], bias=False)
        self.layers = nn.Sequential(activation())
        for inputs, outputs in pairwise(widths):
            self.layers.extend([nn.Linear(inputs, outputs), activation()])
        self.head = nn.Linear(widths[-1], 1, bias=False)

    @property
    def sequence(self) -> list[nn.Module]:
        """The layers that a move passes, in order."""
        return [self.moves, *self.layers, self.head]

    def forward(self, states: torch.Tensor, slots: np.ndarray) -> torch.Tensor:
        """From [rows, 1 + first width], a score for each slot. An empty slot gets 0."""
        filled = np.flatnonzero(slots != 0)
        listed = slots.take(filled).astype(np.int64) - 1, filled // slots.shape[1], filled
        ids, row, cell = (to_device(each, states.device) for each in listed)
        # Unlike indexing, an embedding sums its gradient in a fixed order on a GPU too.
        states = embedding(row, states)
        first = self.moves(self.features.index_select(0, ids).float()).add_(states[:, 1:])
        scores = states[:, 0] + self.head(self.layers(first))[:, 0]
        return scores.new_zeros(slots.size).index_copy_(0, cell, scores).view(slots.shape)

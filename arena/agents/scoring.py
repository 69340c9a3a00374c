"""The head that scores each legal move from its features, where a game lists its moves."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import embedding

from arena.core.ragged import Ragged


class Scorer(nn.Module):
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

    def forward(self, states: torch.Tensor, legal: np.ndarray) -> torch.Tensor:
        """From [rows, 1 + first width] to a score for each of the slots `legal`."""
        listed, device = Ragged.of(legal), states.device
        if legal.shape[1] == 1 and len(listed.ids) == len(legal):
            return self._score(states, torch.from_numpy(listed.ids).to(device))
        rows = np.repeat(np.arange(len(legal)), listed.counts)
        cells = rows * legal.shape[1] + np.arange(len(rows)) - listed.offsets[rows]
        ids, row, cell = torch.from_numpy(np.stack([listed.ids, rows, cells])).to(device)
        # Unlike indexing, an embedding sums its gradient in a fixed order on a GPU too.
        scores = self._score(embedding(row, states), ids)
        return scores.new_zeros(legal.size).index_copy(0, cell, scores[:, 0]).view(legal.shape)

    def _score(self, states: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
        features = self.features.index_select(0, ids).to(states.dtype)
        first = torch.addmm(states[:, 1:], features, self.moves.weight.T)
        return states[:, :1] + self.head(self.layers(first))

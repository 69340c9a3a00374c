"""The head that scores each legal move from its features, where a game lists its moves."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import embedding

from arena.core.ragged import Ragged, as_mask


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

    def forward(
        self, states: torch.Tensor, ids: torch.Tensor, *places: torch.Tensor
    ) -> torch.Tensor:
        """From [rows, 1 + first width] and `moves_in(legal)`, a score for each of those slots."""
        if not places:
            return self._score(states, ids)
        row, slots = places
        # Unlike indexing, an embedding sums its gradient in a fixed order on a GPU too.
        scores = self._score(embedding(row, states), ids)
        return scores.new_zeros(slots.shape).masked_scatter_(slots, scores)

    def _score(self, states: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
        first = self.moves(self.features.index_select(0, ids).float()).add_(states[:, 1:])
        return states[:, :1] + self.head(self.layers(first))


def moves_in(legal: np.ndarray) -> tuple[np.ndarray, ...]:
    """The listed moves; and unless each row has one, their rows and which slots they fill."""
    listed = Ragged.of(legal)
    if legal.shape[1] == 1 and len(listed.ids) == len(legal):
        return (listed.ids,)
    return listed.ids, np.repeat(np.arange(len(legal)), listed.counts), as_mask(legal)

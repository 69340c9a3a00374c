"""The head that scores each legal move from its own row of inputs."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import embedding

from arena.agents.networks.devices import to_device
from arena.agents.networks.move_rows import MoveRows


class MoveScorer(nn.Module):
    """A state is encoded once: as a value, and as its part of each move's first layer.

    A move's score is that value, plus what those layers make of the move.
    """

    def __init__(self, rows: MoveRows, widths: tuple[int, ...], activation: Any) -> None:
        super().__init__()
        self.rows = rows
        self.moves = nn.Linear(rows.width, widths[0], bias=False)
        self.layers = nn.Sequential(activation())
        for inputs, outputs in pairwise(widths):
            self.layers.extend([nn.Linear(inputs, outputs), activation()])
        self.head = nn.Linear(widths[-1], 1, bias=False)

    @property
    def sequence(self) -> list[nn.Module]:
        """The layers that a move passes, in order."""
        return [self.moves, *self.layers, self.head]

    def forward(self, states: torch.Tensor, inputs: np.ndarray, legal: np.ndarray) -> torch.Tensor:
        """From [rows, 1 + first width], a score for each cell of `legal`. An empty one gets 0."""
        arrays = self.rows.of(inputs, legal)
        moves, cell, row = (to_device(each, states.device) for each in arrays)
        # Unlike indexing, an embedding sums its gradient in a fixed order on a GPU too.
        states = embedding(row, states)
        first = self.moves(moves.float()).add_(states[:, 1:])
        scores = states[:, 0] + self.head(self.layers(first))[:, 0]
        return scores.new_zeros(legal.size).index_copy_(0, cell, scores).view(legal.shape)

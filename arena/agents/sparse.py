"""A first layer that skips the zeros of its input. Most of a card game's observation is zeros."""

from typing import Any

import numpy as np
import torch
from torch import nn

from arena.core.kernels import kernel

_FEWEST_ROWS, _FEWEST_COLUMNS, _LARGEST_SHARE = 32, 64, 0.2  # beyond which a dense product wins
Bags = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Of each number that is not 0 its place and its value, and where each row starts among them."""


class SparseLinear(nn.Linear):
    """It takes rows of any type of number, which get no gradient."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__(inputs, outputs, bias)
        self.weight = nn.Parameter(self.weight.detach().T.contiguous().T)  # an input's lie together

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        if rows.is_cpu and len(rows) >= _FEWEST_ROWS and self.in_features >= _FEWEST_COLUMNS:
            bags = _by_row(rows.numpy(), int(_LARGEST_SHARE * rows.numel()))
            if len(bags[2]):
                product = _Product.apply(self.weight, bags)
                return product if self.bias is None else product.add_(self.bias)
        return super().forward(rows.float())


class _Product(torch.autograd.Function):
    """An embedding bag's own gradient sorts, and is slower than a dense one."""

    @staticmethod
    def forward(context: Any, weight: torch.Tensor, bags: Bags) -> torch.Tensor:
        context.bags, context.columns = bags, weight.shape[1]
        return _summed(weight.detach().T, bags)

    @staticmethod
    def backward(context: Any, slope: torch.Tensor) -> tuple[torch.Tensor, None]:
        return _summed(slope.contiguous(), _by_column(*context.bags, context.columns)).T, None


def _summed(table: torch.Tensor, bags: Bags) -> torch.Tensor:
    places, values, starts = map(torch.from_numpy, bags)
    return nn.functional.embedding_bag(
        places, table, starts, mode="sum", per_sample_weights=values, include_last_offset=True
    )


@kernel
def _by_row(rows: np.ndarray, most: int) -> Bags:
    """Nothing, if there are more than `most`."""
    places, values = np.empty(most + rows.shape[1], np.int32), np.empty(most + rows.shape[1], "f4")
    starts, count = np.zeros(len(rows) + 1, np.int32), np.uint64(0)
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            places[count], values[count] = column, rows[row, column]
            count += np.uint64(rows[row, column] != 0)
        if count > most:
            return places[:0], values[:0], starts[:0]
        starts[row + 1] = count
    return places[:count], values[:count], starts


@kernel
def _by_column(places: np.ndarray, values: np.ndarray, starts: np.ndarray, columns: int) -> Bags:
    free = np.zeros(columns + 2, np.uint32)
    for column in places:
        free[np.uint32(column + 2)] += 1
    free = np.cumsum(free)
    rows, moved = np.empty_like(places), np.empty_like(values)
    for row in range(len(starts) - 1):
        for at in range(np.uint32(starts[row]), np.uint32(starts[row + 1])):
            column = np.uint32(places[at] + 1)
            rows[free[column]], moved[free[column]] = row, values[at]
            free[column] += 1
    return rows, moved, free[:-1].astype(np.int32)

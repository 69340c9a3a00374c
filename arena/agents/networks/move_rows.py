"""What a network that scores moves reads of each: its features, and its part of the observation."""

from typing import NamedTuple

import numpy as np

from arena.core.code.kernels import kernel
from arena.core.ragged import is_listed


class MoveRows(NamedTuple):
    features: np.ndarray
    """[actions, features]"""
    places: np.ndarray
    """[actions, inputs]: a spec's `move_inputs`, or no columns."""

    @property
    def width(self) -> int:
        return self.features.shape[1] + self.places.shape[1]

    def of(self, inputs: np.ndarray, legal: np.ndarray) -> tuple[np.ndarray, ...]:
        """A row for each legal move, and then their `legal_cells`."""
        if len(inputs) != len(legal):  # the compiled loops follow the rows unchecked
            raise ValueError(f"There are {len(inputs)} observations for {len(legal)} decisions.")
        cell, row = legal_cells(legal)
        ids = legal.take(cell) - 1 if is_listed(legal) else cell % legal.shape[1]
        moves = self.features.take(ids, axis=0)
        if self.places.size:
            moves = _rows(moves, self.places, inputs, row, ids.astype(int))
        return moves, cell, row


def legal_cells(legal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each legal move's place in the flattened mask or slots, and its row."""
    cell = np.flatnonzero(legal != 0)
    return cell, cell // legal.shape[1]


@kernel
def _rows(
    features: np.ndarray, places: np.ndarray, inputs: np.ndarray, row: np.ndarray, ids: np.ndarray
) -> np.ndarray:
    first, count = features.shape[1], places.shape[1]
    rows = np.empty((len(ids), first + count), inputs.dtype)
    for move in range(len(ids)):
        own, seen, taken = rows[move], inputs[row[move]], places[ids[move]]
        for at in range(first):
            own[at] = features[move, at]
        for at in range(count):
            own[np.uint32(first + at)] = seen[np.uint32(max(taken[at], 0))] * (taken[at] >= 0)
    return rows

"""The outputs after the logits, by which a network estimates what the seats will earn."""

import math
from typing import NamedTuple

import numpy as np

from arena.core.code.kernels import kernel
from arena.core.spec import GameSpec

_LARGEST_BOUND = 1e4


class ValueHead(NamedTuple):
    """An output becomes a value by `offset + unit * bound * tanh(output / bound)`."""

    seats: int
    width: int
    """Its outputs: the acting seat's value, and each next one's. In a duel, one tells both."""
    unit: float
    """The size of a typical payoff."""
    bound: float
    """The size of the largest, in units."""
    offset: float = 0.0
    """The mean payoff."""

    @classmethod
    def of(cls, spec: GameSpec, unit: float, offset: float = 0.0) -> "ValueHead":
        if not (0 < unit < np.inf and math.isfinite(offset)):
            raise ValueError("its values have no unit")
        width = 1 if spec.seats == 2 and spec.zero_sum else spec.seats
        largest = max(abs(each - offset) for each in spec.payoff_range) / unit
        return cls(spec.seats, width, float(unit), min(largest or 1.0, _LARGEST_BOUND), offset)

    def by_seat(self, outputs: np.ndarray, player: np.ndarray) -> np.ndarray:
        """[rows, seats], from all of a network's outputs."""
        return _by_seat(outputs, player, *self[:4]) + np.float32(self.offset)

    def targets(self, values: np.ndarray, player: np.ndarray) -> np.ndarray:
        """[rows, width], in units, from values by seat."""
        seats = (player[:, None] + np.arange(self.width)) % self.seats
        return (np.take_along_axis(values, seats, axis=1) - self.offset) / np.float32(self.unit)


@kernel
def _by_seat(
    outputs: np.ndarray, player: np.ndarray, seats: int, width: int, unit: float, bound: float
) -> np.ndarray:
    values = np.empty((len(outputs), seats), np.float32)
    for row in range(len(outputs)):
        for place in range(width):
            value = unit * bound * math.tanh(outputs[row, place - width] / bound)
            values[row, (player[row] + place) % seats] = value
        if width < seats:
            values[row, 1 - player[row]] = -values[row, player[row]]
    return values

"""A whole network as compiled stacks, and Adam's step on the gradients that they give."""

from collections.abc import Callable
from typing import Any

import numpy as np

from arena.agents.compiled.stack import Slopes, Stack
from arena.agents.compiled.vectors import LANES, if_positive, inlined, load, magnitude, root, store
from arena.core.distinct import totals
from arena.core.kernels import kernel

Tape = Callable[[np.ndarray], Slopes]
"""From a gradient by the outputs, to the weights'."""
_TINY = 1e-30


def plain(stack: Stack, inputs: np.ndarray, traced: bool, dueling: bool) -> tuple[Tape, np.ndarray]:
    outputs, through_stack = stack.run(inputs, traced)

    def tape(gradient: np.ndarray) -> Slopes:
        slopes: Slopes = {}
        through_stack(_by_duellists(gradient) if dueling else gradient, slopes)
        return slopes

    return tape, _duel(outputs) if dueling else outputs


def scored(
    stacks: list[Stack], inputs: np.ndarray, traced: bool, features: np.ndarray, slots: np.ndarray
) -> tuple[Tape, np.ndarray]:
    """As `Scorer` does it, with one stack for the states and one for the moves."""
    (states, moves), cells = stacks, np.flatnonzero(slots != 0)
    row, listed = cells // slots.shape[1], features.take(slots.take(cells) - 1, axis=0)
    codes, through_states = states.run(inputs, traced)
    own, through_moves = moves.run(listed, traced, np.ascontiguousarray(codes[:, 1:]), row)
    scores = np.zeros(slots.shape, np.float32)
    scores.put(cells, codes[:, 0].take(row) + own[:, 0])

    def tape(gradient: np.ndarray) -> Slopes:
        slopes: Slopes = {}
        by_score = gradient.take(cells)[:, None].astype(np.float32)
        by_code = np.hstack([by_score, through_moves(by_score, slopes)])
        each_once = np.array_equal(row, np.arange(len(slots)))
        through_states(by_code if each_once else totals(by_code, row, len(slots)), slopes)
        return slopes

    return tape, scores


def _duel(outputs: np.ndarray) -> np.ndarray:
    advantages = outputs[:, 1:]
    return advantages + (outputs[:, 0] - _sums(advantages) / advantages.shape[1])[:, None]


def _by_duellists(gradient: np.ndarray) -> np.ndarray:
    by_value = _sums(gradient)[:, None]
    return np.hstack([by_value, gradient - by_value / gradient.shape[1]])


def _sums(rows: np.ndarray) -> np.ndarray:
    """NumPy's own `sum` is several times slower on short rows."""
    return np.einsum("ra->r", rows)


@kernel(error_model="numpy")
def adam(
    slope: np.ndarray,
    settings: tuple[float, float, float, float],
    weight: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    steps: np.ndarray,
) -> None:
    """On matrices. The settings are the rate, both betas and epsilon."""
    rate, momentum, memory, epsilon = settings
    steps[0, 0] += 1
    stride = rate / (1 - momentum ** steps[0, 0])
    unbias = 1 / np.sqrt(1 - memory ** steps[0, 0])
    for row in range(len(weight)):
        for column in range(0, weight.shape[1], LANES):
            new, mean, square = (
                load(slope, row, column),
                load(first, row, column),
                load(second, row, column),
            )
            mean = _flushed(mean + (1 - momentum) * (new - mean))
            square = _flushed(square + (1 - memory) * (new * new - square))
            step = stride * mean / (root(square) * unbias + epsilon)
            store(first, row, column, mean)
            store(second, row, column, square)
            store(weight, row, column, load(weight, row, column) - step)


@inlined
def _flushed(moment: Any) -> Any:
    """That of a weight whose input stays 0 would decay into subnormal numbers, which are slow."""
    return if_positive(_TINY - magnitude(moment), 0, moment)

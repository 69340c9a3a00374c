"""A whole network as compiled stacks."""

from collections.abc import Callable

import numpy as np

from arena.agents.networks.cpu_kernels.stack import Slopes, Stack
from arena.core.distinct import totals

Tape = Callable[[np.ndarray], Slopes]
"""From a gradient by the outputs, to the weights'."""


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
    shared = codes[:, 0].take(row)  # first, because the loops follow `row` unchecked
    own, through_moves = moves.run(listed, traced, np.ascontiguousarray(codes[:, 1:]), row)
    scores = np.zeros(slots.shape, np.float32)
    scores.put(cells, shared + own[:, 0])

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

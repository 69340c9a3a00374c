"""A whole network in the compiled loops."""

from collections.abc import Callable

import numpy as np

from arena.agents.networks.cpu_kernels.sequential import CompiledSequential, WeightGrads
from arena.core.distinct import totals

Tape = Callable[[np.ndarray], WeightGrads]
"""From a gradient by the outputs, to the weights'."""


def run_plain(
    sequence: CompiledSequential, inputs: np.ndarray, keep_graph: bool, dueling: bool
) -> tuple[Tape, np.ndarray]:
    outputs, backward = sequence.run(inputs, keep_graph)

    def tape(grad: np.ndarray) -> WeightGrads:
        grads: WeightGrads = {}
        backward(_dueling_backward(grad) if dueling else grad, grads)
        return grads

    return tape, _dueling_forward(outputs) if dueling else outputs


def run_scored(
    sequences: list[CompiledSequential],
    inputs: np.ndarray,
    keep_graph: bool,
    features: np.ndarray,
    slots: np.ndarray,
) -> tuple[Tape, np.ndarray]:
    """As `MoveScorer` does it, with one sequence of layers for the states and one for the moves."""
    (states, moves), cells = sequences, np.flatnonzero(slots != 0)
    row, listed = cells // slots.shape[1], features.take(slots.take(cells) - 1, axis=0)
    codes, states_backward = states.run(inputs, keep_graph)
    state_values = codes[:, 0].take(row)  # first, because the loops follow `row` unchecked
    scored, moves_backward = moves.run(listed, keep_graph, np.ascontiguousarray(codes[:, 1:]), row)
    scores = np.zeros(slots.shape, np.float32)
    scores.put(cells, state_values + scored[:, 0])

    def tape(grad: np.ndarray) -> WeightGrads:
        grads: WeightGrads = {}
        score_grad = grad.take(cells)[:, None].astype(np.float32)
        code_grad = np.hstack([score_grad, moves_backward(score_grad, grads)])
        each_once = np.array_equal(row, np.arange(len(slots)))
        states_backward(code_grad if each_once else totals(code_grad, row, len(slots)), grads)
        return grads

    return tape, scores


def _dueling_forward(outputs: np.ndarray) -> np.ndarray:
    advantages = outputs[:, 1:]
    return advantages + (outputs[:, 0] - _sums(advantages) / advantages.shape[1])[:, None]


def _dueling_backward(grad: np.ndarray) -> np.ndarray:
    value_grad = _sums(grad)[:, None]
    return np.hstack([value_grad, grad - value_grad / grad.shape[1]])


def _sums(rows: np.ndarray) -> np.ndarray:
    """NumPy's own `sum` is several times slower on short rows."""
    return np.einsum("ra->r", rows)

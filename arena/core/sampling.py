"""Distributions over the legal actions, a row for each decision, and drawing from them."""

from collections.abc import Iterator

import numpy as np

from arena.core.code.kernels import kernel
from arena.core.errors import ArenaError
from arena.core.ragged import action_at, actions_in, as_mask, narrowed
from arena.core.shards import fewest

_WIDE = 256  # actions


def sample(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One column a row, in proportion to `weights` (probabilities, or a mask).

    A row without any weight gives 0.
    """
    weights, uniforms = np.ascontiguousarray(weights), rng.random(len(weights))
    if weights.dtype == bool and weights.shape[1] > _WIDE:
        return _pick_sparse(weights, uniforms)
    return pick(weights, uniforms)


@kernel
def softmax(
    values: np.ndarray, legal: np.ndarray, temperature: float, exploration: float
) -> np.ndarray:
    """Over the legal actions; greedy at temperature 0. The share `exploration` is uniform."""
    probabilities = np.zeros(legal.shape, np.float32)
    for row in range(len(legal)):
        best, choices, total = -1, 0, 0.0
        for action in range(legal.shape[1]):
            if legal[row, action]:
                choices += 1
                if best < 0 or values[row, action] > values[row, best]:
                    best = action
        for action in range(legal.shape[1]):
            if legal[row, action]:
                gap = values[row, action] - values[row, best]
                weight = np.exp(gap / temperature) if temperature > 0 else action == best
                probabilities[row, action] = weight
                total += weight
        for action in range(legal.shape[1]):
            if legal[row, action]:
                share = probabilities[row, action] / total
                probabilities[row, action] = share + exploration * (1 / choices - share)
    return probabilities


def uniform_actions(legal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A legal action for each row of a mask, or of slots."""
    return action_at(legal, sample(as_mask(narrowed(legal)), rng))


def shuffled_parts(
    count: int, epochs: int, parts: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Minibatches: for each epoch, the numbers up to `count` in at most so many parts."""
    parts = min(parts, fewest(count) if parts > 1 else count)
    for _ in range(epochs):
        yield from np.array_split(rng.permutation(count), parts)


def normalise_rows(weights: np.ndarray, legal: np.ndarray) -> np.ndarray:
    """Each row scaled to sum to 1. One without any weight is uniform over the legal actions."""
    weights = np.where(weights.any(axis=1, keepdims=True), weights, as_mask(legal)).astype(float)
    return weights / weights.sum(axis=1, keepdims=True)


def check_probabilities(probabilities: np.ndarray, legal: np.ndarray, policy: str) -> None:
    """Refuse an answer that is not, in every row, a distribution over the legal actions."""
    if probabilities.shape != legal.shape:
        raise ArenaError(
            f"{policy} gave probabilities of shape {probabilities.shape}, not {legal.shape}."
        )
    row = _first_improper(probabilities, legal)
    if row >= 0:
        raise ArenaError(
            f"{policy} gave the probabilities {probabilities[row].tolist()} where the legal "
            f"actions are {actions_in(legal[row]).tolist()}. They must be finite, sum to 1, "
            "and be 0 for illegal actions."
        )


@kernel
def pick(weights: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """For each row, the column that lies that far through its weights."""
    rows, columns = weights.shape
    picks = np.empty(rows, np.int64)
    for row in range(rows):
        total = 0  # stays whole for a mask, which is faster
        for column in range(columns):
            total += weights[row, column]
        # Counting the sums below the threshold takes no branch that chance decides.
        threshold, reached, below = uniforms[row] * total, 0, 0
        for column in range(columns):
            reached += weights[row, column]
            below += reached <= threshold
        picks[row] = below if below < columns else 0
    return picks


def _pick_sparse(mask: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """The same picks as `pick`. NumPy skips a mask's long runs of zeros far faster."""
    cells, width = np.append(np.flatnonzero(mask), 0), mask.shape[1]
    starts = np.searchsorted(cells[:-1], np.arange(len(mask) + 1) * width)
    counts = np.diff(starts)
    return cells[starts[:-1] + (uniforms * counts).astype(np.int64)] % width * (counts > 0)


@kernel
def _first_improper(probabilities: np.ndarray, legal: np.ndarray) -> int:
    for row in range(len(legal)):
        total, stray = 0.0, False
        for column in range(legal.shape[1]):
            probability = probabilities[row, column]
            total += probability
            stray |= (probability < 0) | ((probability > 0) & (not legal[row, column]))
        if stray or not abs(total - 1) < 1e-3:
            return row
    return -1

"""One layer, forward and backward: a product, perhaps a layer norm, and an activation.

Rows pass all three in blocks that stay in the processor's cache. A layer's inputs are either `bags`
or, where those have no starts, the matrix `dense`.
"""

import numpy as np

from arena.agents.networks.cpu_kernels.activations import NONE, activated
from arena.agents.networks.cpu_kernels.products import (
    Bags,
    add_gathered,
    add_product,
    add_scattered,
)
from arena.agents.networks.cpu_kernels.vectors import (
    LANES,
    full,
    inlined,
    load,
    load_or,
    store,
    total,
)
from arena.core.code.kernels import kernel

_BLOCK = 96
_EPSILON = 1e-5  # torch's, for a layer norm


@kernel(error_model="numpy")
def forward(
    dense: np.ndarray,
    bags: Bags,
    weight: np.ndarray,
    start: np.ndarray,
    origin: np.ndarray,
    norm: np.ndarray,
    kind: int,
    sums: np.ndarray,
    scales: np.ndarray,
    out: np.ndarray,
) -> None:
    """A row's sums begin at `start[origin[row]]`; or without origins at `start[0]`, the bias.

    `norm` holds the gains and the shifts, or no rows. It leaves in `sums` what `backward`
    needs: the normalised sums, with their `scales`, or without a norm the activation's slopes.
    Where nothing is needed, `sums` may be `out` itself.
    """
    width = out.shape[1]
    for first in range(0, len(out), _BLOCK):
        end = min(first + _BLOCK, len(out))
        for row in range(first, end):
            source = origin[row] if len(origin) else 0
            for column in range(0, width, LANES):
                store(sums, row, column, load(start, source, column))
        if len(bags[2]):
            add_gathered(bags, first, weight, sums[first:end])
        else:
            add_product(dense[first:end], weight, sums[first:end])
        for row in range(first, end if len(norm) else 0):
            scales[row] = _normalise(sums, row)
        for row in range(first, end):
            for column in range(0, width, LANES):
                x = load(sums, row, column)
                if len(norm):
                    x = x * load(norm, 0, column) + load(norm, 1, column)
                value, steepness = activated(x, kind)
                if not len(norm):
                    store(sums, row, column, steepness)
                store(out, row, column, value)


@kernel(error_model="numpy")
def backward(
    dense: np.ndarray,
    bags: Bags,
    transposed: np.ndarray,
    norm: np.ndarray,
    kind: int,
    sums: np.ndarray,
    scales: np.ndarray,
    slope: np.ndarray,
    by_weight: np.ndarray,
    by_column: np.ndarray,
    by_input: np.ndarray,
) -> None:
    """`slope` arrives as the gradient by the outputs, and is left as that by the sums.

    It adds to `by_weight` and to `by_column`, whose rows are for the bias, the gains and the
    shifts. It overwrites `by_input`, which has no rows where that gradient is not wanted.
    """
    for first in range(0, len(slope), _BLOCK):
        end = min(first + _BLOCK, len(slope))
        for row in range(first, end):
            if len(norm):
                _through_norm(norm, kind, sums, scales[row], slope, row, by_column)
            for column in range(0, slope.shape[1], LANES):
                by_sum = load(slope, row, column)
                if kind != NONE and not len(norm):
                    by_sum = by_sum * load(sums, row, column)
                    store(slope, row, column, by_sum)
                store(by_column, 0, column, load(by_column, 0, column) + by_sum)
        if len(bags[2]):
            add_scattered(bags, first, slope[first:end], by_weight)
        else:
            add_product(dense[first:end].T, slope[first:end], by_weight)
        if len(by_input):
            by_input[first:end] = 0
            add_product(slope[first:end], transposed, by_input[first:end])


@inlined
def _normalise(sums: np.ndarray, row: int) -> float:
    width, summed, squares = sums.shape[1], full(0), full(0)
    for column in range(0, width, LANES):
        summed += load(sums, row, column)
    mean = full(total(summed) * np.float32(1 / width))
    for column in range(0, width, LANES):
        gap = load_or(sums, row, column, mean) - mean
        squares += gap * gap
    scale = np.float32(1) / np.sqrt(total(squares) * np.float32(1 / width) + np.float32(_EPSILON))
    for column in range(0, width, LANES):
        store(sums, row, column, (load(sums, row, column) - mean) * scale)
    return scale


@inlined
def _through_norm(
    norm: np.ndarray,
    kind: int,
    sums: np.ndarray,
    scale: float,
    slope: np.ndarray,
    row: int,
    by_column: np.ndarray,
) -> None:
    width, plain, weighted = slope.shape[1], full(0), full(0)
    for column in range(0, width, LANES):
        x, gain = load(sums, row, column), load(norm, 0, column)
        before = load(slope, row, column) * activated(x * gain + load(norm, 1, column), kind)[1]
        store(by_column, 1, column, load(by_column, 1, column) + before * x)
        store(by_column, 2, column, load(by_column, 2, column) + before)
        store(slope, row, column, before * gain)
        plain += before * gain
        weighted += before * gain * x
    share = np.float32(1 / width)
    mean, lean = total(plain) * share, total(weighted) * share
    for column in range(0, width, LANES):
        centred = load(slope, row, column) - mean - lean * load(sums, row, column)
        store(slope, row, column, centred * scale)

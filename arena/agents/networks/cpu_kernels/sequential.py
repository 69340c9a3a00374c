"""A sequence of torch's layers, run and differentiated by the compiled loops."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from arena.agents.networks.cpu_kernels.activations import KINDS, NONE
from arena.agents.networks.cpu_kernels.arrays import Views, aligned
from arena.agents.networks.cpu_kernels.layers import backward, forward
from arena.agents.networks.cpu_kernels.products import NOT_SPARSE, SparseRows, sparse_rows

WeightGrads = dict[torch.Tensor, np.ndarray]
"""By weight, its gradient, shaped like its view."""
Backward = Callable[[np.ndarray, WeightGrads], np.ndarray]
"""Given a gradient by the outputs: adds the weights', and gives that by the first layer's sums."""

_NO_ROWS, _NO_ORIGIN = np.zeros((0, 0), np.float32), np.zeros(0, np.int64)
_FEWEST_SPARSE_INPUTS = 48  # Finding the zeros among fewer costs more than it saves.


class Layer(NamedTuple):
    weight: torch.Tensor
    bias: torch.Tensor | None
    norm: tuple[torch.Tensor, ...]
    """The gains and the shifts, or nothing."""
    kind: int


class CompiledSequential:
    """It shares the modules' weights, and transposes each matrix in memory: a row for each input.

    Copies and moves between devices keep that layout. The parameters must stay the same objects.
    """

    def __init__(self, modules: Iterable[nn.Module], activation: str) -> None:
        self._layers: list[Layer] = []
        self._view = Views()
        for module in modules:
            if isinstance(module, nn.Linear):
                module.weight.data = module.weight.data.T.contiguous().T
                self._layers.append(Layer(module.weight, module.bias, (), NONE))
            elif isinstance(module, nn.LayerNorm):
                self._layers[-1] = self._layers[-1]._replace(norm=(module.weight, module.bias))
            else:
                self._layers[-1] = self._layers[-1]._replace(kind=KINDS.index(activation))

    def run(
        self,
        inputs: np.ndarray,
        keep_graph: bool,
        start: np.ndarray | None = None,
        origin: np.ndarray = _NO_ORIGIN,
    ) -> tuple[np.ndarray, Backward]:
        """The outputs and, if `keep_graph`, the backward pass.

        In place of a bias, the first layer may add `start[origin]`. The backward pass reads the
        inputs and the weights again, so neither may change before it has run.
        """
        count, (dense, sparse), steps = len(inputs), self._read(inputs), []
        for layer in self._layers:
            weight = self._view(layer.weight)
            if start is None:
                start = np.zeros_like(weight[:1]) if layer.bias is None else self._view(layer.bias)
            norm = np.concatenate(list(map(self._view, layer.norm))) if layer.norm else _NO_ROWS
            out, scales = aligned(count, weight.shape[1]), np.empty(count, np.float32)
            sums = aligned(*out.shape) if keep_graph and layer.kind != NONE else out
            forward(dense, sparse, weight, start, origin, norm, layer.kind, sums, scales, out)
            steps.append((dense, sparse, weight, norm, sums, scales))
            dense, sparse, start, origin = out, NOT_SPARSE, None, _NO_ORIGIN

        def run_backward(output_grad: np.ndarray, grads: WeightGrads) -> np.ndarray:
            grad = np.array(np.broadcast_to(output_grad, out.shape), np.float32, order="C")
            for at, (dense, sparse, weight, norm, sums, scales) in reversed(list(enumerate(steps))):
                layer, weight_grad = self._layers[at], aligned(*weight.shape)
                column_grads = np.zeros((3, weight.shape[1]), np.float32)
                input_grad = aligned(count, len(weight)) if at else _NO_ROWS
                weight_grad.fill(0)
                backward(
                    *(dense, sparse, np.ascontiguousarray(weight.T) if at else _NO_ROWS),
                    *(norm, layer.kind, sums, scales, grad, weight_grad, column_grads, input_grad),
                )
                grads[layer.weight] = weight_grad
                grads.update(zip(layer.norm, column_grads[1:, None], strict=False))
                if layer.bias is not None:
                    grads[layer.bias] = column_grads[:1]
                grad = input_grad if at else grad
            return grad

        return dense, run_backward

    def _read(self, inputs: np.ndarray) -> tuple[np.ndarray, SparseRows]:
        """The loops follow the weights' shapes unchecked."""
        if inputs.shape[1:] != self._layers[0].weight.shape[1:]:
            raise ValueError(f"Inputs of the shape {inputs.shape} do not fit the first layer.")
        dtype = np.uint8 if inputs.dtype in (bool, np.uint8) else np.float32
        rows = np.require(inputs, dtype, ["C", "W"])
        sparse = sparse_rows(rows) if rows.shape[1] >= _FEWEST_SPARSE_INPUTS else NOT_SPARSE
        return (_NO_ROWS, sparse) if len(sparse[2]) else (rows.astype("f4", copy=False), NOT_SPARSE)

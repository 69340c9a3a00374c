"""A whole network in the compiled loops. This is all that the rest of arena sees of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from arena.agents.networks.cpu_kernels.sequential import CompiledSequential, Tape
from arena.agents.networks.move_rows import legal_cells
from arena.agents.networks.move_scorer import MoveScorer
from arena.core.code.vectors import aligned
from arena.core.distinct import totals


class CompiledPerceptron:
    """Gives what torch would for these layers, and for a scorer or a dueling head after them.

    It moves the modules' parameters into one flat tensor, `weights`, whose memory they then share.
    To autograd the whole network is one operation on that tensor.
    """

    def __init__(
        self, layers: Sequence[nn.Module], scorer: MoveScorer | None, dueling: bool, activation: str
    ) -> None:
        move_layers = scorer.sequence if scorer else []
        self._rows, self._dueling = scorer.rows if scorer else None, dueling
        self._states = CompiledSequential(layers, activation)
        self._moves = CompiledSequential(move_layers, activation, self._states.end)
        self._flat = self._zeros()
        self.weights = torch.from_numpy(self._flat).requires_grad_()
        parameters = nn.ModuleList([*layers, *move_layers]).parameters()
        for parameter, view in zip(parameters, self.split(self.weights), strict=True):
            parameter.data = view.copy_(parameter.detach())

    def split(self, flat: torch.Tensor) -> list[torch.Tensor]:
        """Of a tensor like `weights`, a view for each parameter."""
        values = flat.detach().numpy()
        return list(
            map(torch.from_numpy, [*self._states.split(values), *self._moves.split(values)])
        )

    def predict(self, inputs: np.ndarray, legal: Any, tape: Tape | None = None) -> np.ndarray:
        outputs = self._states.forward(self._flat, inputs, tape)
        if self._rows:  # as in `MoveScorer.forward`
            moves, cell, row = self._rows.of(inputs, legal)
            values = outputs[:, 0].take(row)
            codes, scores = np.ascontiguousarray(outputs[:, 1:]), np.zeros(legal.shape, np.float32)
            scores.put(
                cell, values + self._moves.forward(self._flat, moves, tape, codes, row)[:, 0]
            )
            return scores
        if self._dueling:
            advantages = outputs[:, 1:]
            return advantages + (outputs[:, :1] - _sums(advantages) / advantages.shape[1])
        return outputs

    def forward(self, inputs: np.ndarray, legal: np.ndarray | None) -> torch.Tensor:
        """Neither the inputs nor the weights may change before the backward pass."""
        return _Operation.apply(self.weights, self, inputs, legal)

    def backward(self, tape: Tape, legal: Any, grad: np.ndarray) -> np.ndarray:
        """From the gradient by the outputs, to that by `weights`."""
        grads = self._zeros()
        if self._rows:
            cell, row = legal_cells(legal)
            grad = grad.take(cell)[:, None]
            grad = np.hstack([grad, self._moves.backward(self._flat, tape, grad, grads)])
            if not np.array_equal(row, np.arange(len(legal))):
                grad = totals(grad, row, len(legal))
        elif self._dueling:
            value_grad = _sums(grad)
            grad = np.hstack([value_grad, grad - value_grad / grad.shape[1]])
        self._states.backward(self._flat, tape, grad, grads)
        return grads

    def _zeros(self) -> np.ndarray:
        flat = aligned(1, self._moves.end)[0]
        flat.fill(0)
        return flat


class _Operation(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, _: Any, network: CompiledPerceptron, inputs: Any, legal: Any) -> Any:
        ctx.network, ctx.tape, ctx.legal = network, [], legal
        return torch.from_numpy(network.predict(inputs, legal, ctx.tape))

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> Any:
        grad = ctx.network.backward(ctx.tape, ctx.legal, grads[0].numpy())
        return torch.from_numpy(grad), None, None, None


def _sums(rows: np.ndarray) -> np.ndarray:
    """As a column. NumPy's own `sum` is several times slower on short rows."""
    return np.einsum("ra->r", rows)[:, None]

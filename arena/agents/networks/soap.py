"""SOAP (Vyas et al. 2024): Adam along the principal axes of each weight matrix's gradients.

A step costs more than Adam's, but a few of them fit a batch closely.
"""

from typing import Any

import torch

from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.core.errors import Diverged

_SAMPLE_EVERY, _REFRESH_EVERY = 3, 60  # steps
_NEW_SHARE = 0.05  # of a sample, in the covariances
_WARM_UP = 20  # steps, in which the rate rises and the axes are always found anew
_WIDEST = 1024  # A matrix with a longer side gets plain Adam: its axes would take too long.
_TINY = 1e-30


class _Axes:
    """Of a matrix: the covariances of its gradient's rows and columns, and their eigenvectors."""

    def __init__(self, like: torch.Tensor) -> None:
        self.covariances = [like.new_zeros(side, side) for side in like.shape]
        self.bases = [torch.eye(side).to(like) for side in like.shape]

    def sample(self, grad: torch.Tensor) -> None:
        for covariance, rows in zip(self.covariances, (grad, grad.T), strict=True):
            covariance.addmm_(rows, rows.T, beta=1 - _NEW_SHARE, alpha=_NEW_SHARE)

    def refresh(self) -> None:
        for covariance, basis in zip(self.covariances, self.bases, strict=True):
            covariance.masked_fill_(covariance.abs() < _TINY, 0)  # as subnormals they would be slow
            if not covariance.isfinite().all():
                raise Diverged("A network's gradients turned NaN or infinite.")
            basis.copy_(torch.linalg.eigh(covariance.cpu().double()).eigenvectors)

    def rotate(self, matrix: torch.Tensor) -> None:
        matrix.copy_(self.bases[0].T @ matrix @ self.bases[1])

    def rotate_back(self, matrix: torch.Tensor) -> None:
        matrix.copy_(self.bases[0] @ matrix @ self.bases[1].T)


class Soap(Optimiser):
    """Its moments are kept along the axes."""

    def __init__(self, network: NeuralNetwork, momentum: float) -> None:
        super().__init__(network, momentum)
        self._grads = list(map(torch.zeros_like, network.weights))
        self._updates = list(map(torch.zeros_like, network.weights))
        self._grad_matrices, self._update_matrices, self._first_matrices = (
            [part for part in network.by_parameter(tensors) if _is_rotated(part)]
            for tensors in (self._grads, self._updates, self._first)
        )
        self._axes = list(map(_Axes, self._grad_matrices))

    @torch.no_grad()
    def _descend(self, weights: list[torch.Tensor], grads: list[torch.Tensor], rate: float) -> None:
        torch._foreach_copy_(self._grads, grads)
        torch._foreach_zero_(self._updates)
        is_new = self._steps < _WARM_UP
        for axes, grad, first in zip(
            self._axes, self._grad_matrices, self._first_matrices, strict=True
        ):
            if is_new or self._steps % _SAMPLE_EVERY == 0:
                axes.sample(grad)
            if is_new or self._steps % _REFRESH_EVERY == 0:
                axes.rotate_back(first)
                axes.refresh()
                axes.rotate(first)
            axes.rotate(grad)
        super()._descend(self._updates, self._grads, rate * min(1, (1 + self._steps) / _WARM_UP))
        for axes, update in zip(self._axes, self._update_matrices, strict=True):
            axes.rotate_back(update)
        torch._foreach_add_(weights, self._updates)

    def state(self) -> dict[str, Any]:
        return super().state() | {"axes": [part.cpu().numpy() for part in self._of_axes()]}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        for part, saved in zip(self._of_axes(), state["axes"], strict=True):
            part.copy_(torch.from_numpy(saved))

    def _of_axes(self) -> list[torch.Tensor]:
        return [part for axes in self._axes for part in (*axes.covariances, *axes.bases)]


def _is_rotated(parameter: torch.Tensor) -> bool:
    return parameter.ndim == 2 and max(parameter.shape) <= _WIDEST

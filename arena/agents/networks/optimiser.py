"""Adam, for a network that runs in torch or in the compiled loops."""

from typing import Any

import numpy as np
import torch
from torch.optim.adam import adam

from arena.agents.networks.cpu_kernels.adam import adam_step
from arena.agents.networks.cpu_kernels.arrays import Views
from arena.agents.networks.devices import to_device
from arena.agents.networks.network import Graph, NeuralNetwork

_BETA2, _EPSILON = 0.99, 1e-8  # Adam's second beta, and its epsilon


class Optimiser:
    """Fused Adam. Torch's optimiser class would double the cost of a small network's step."""

    def __init__(self, network: NeuralNetwork, momentum: float) -> None:
        self._network, self._momentum = network, momentum
        self._weights: list[torch.Tensor] = [w for w in network.parameters() if w.requires_grad]
        self._view = Views()
        self._moments = {
            "first": [torch.zeros_like(weight) for weight in self._weights],
            "second": [torch.zeros_like(weight) for weight in self._weights],
            "steps": [weight.new_zeros(()) for weight in self._weights],
        }

    def step(self, graph: Graph, grad: np.ndarray, rate: float) -> None:
        """One step down a loss that has this `grad` with respect to the graph's outputs."""
        if isinstance(graph, torch.Tensor):
            self._step_in_torch(graph, grad, rate)
            return
        grads, settings = graph(grad), (float(rate), float(self._momentum), _BETA2, _EPSILON)
        for weight, *moments in zip(self._weights, *self._moments.values(), strict=True):
            adam_step(grads[weight], settings, *map(self._view, (weight, *moments)))

    def _step_in_torch(self, outputs: torch.Tensor, grad: np.ndarray, rate: float) -> None:
        # A scalar, because giving torch the gradient itself makes it import sympy (0.7 s).
        surrogate = (outputs * to_device(outputs.device, grad.astype("f4", copy=False))[0]).sum()
        grads = torch.autograd.grad(surrogate, self._weights, materialize_grads=True)
        first, second, steps = self._moments.values()
        with torch.no_grad():
            adam(
                *(self._weights, list(map(_with_strides_of, self._weights, grads))),
                *(first, second, [], steps),
                lr=rate,
                beta1=self._momentum,
                beta2=_BETA2,
                eps=_EPSILON,
                weight_decay=0.0,
                fused=True,
                amsgrad=False,
                maximize=False,
            )

    def state(self) -> dict[str, Any]:
        """The moments, and the network's weights."""
        moments = {
            name: [tensor.cpu().numpy() for tensor in tensors]
            for name, tensors in self._moments.items()
        }
        return {"weights": self._network.state(), **moments}

    def restore(self, state: dict[str, Any]) -> None:
        self._network.restore(state["weights"])
        for name, tensors in self._moments.items():
            for tensor, saved in zip(tensors, state[name], strict=True):
                tensor.copy_(torch.from_numpy(saved))


def _with_strides_of(weight: torch.Tensor, grad: torch.Tensor) -> torch.Tensor:
    """The fused step pairs numbers by their place in memory."""
    return grad if grad.stride() == weight.stride() else torch.empty_like(weight).copy_(grad)

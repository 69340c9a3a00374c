"""Adam (Kingma and Ba 2015), with a state that a checkpoint can hold."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from arena.agents.networks.network import NeuralNetwork
from arena.core.shards import all_reduce, shard_count

_BETA2, _EPSILON = 0.99, 1e-8
_FLUSH_EVERY, _TINY = 100, 1e-30


class Optimiser:
    """Torch's fused Adam, called directly: `torch.optim` would double a small network's step."""

    def __init__(
        self,
        network: NeuralNetwork,
        momentum: float,
        max_grad_norm: float = 0,
        others: Sequence[torch.Tensor] = (),
    ) -> None:
        """It trains the network's weights, and any `others`, of which it saves nothing."""
        self._network, self._others = network, list(others)
        self._momentum, self._max_grad_norm = momentum, max_grad_norm
        self._first = [torch.zeros_like(weight) for weight in network.weights + self._others]
        self._second = [torch.zeros_like(moment) for moment in self._first]
        self._steps = 0

    def step(self, loss: torch.Tensor, rate: float) -> None:
        """One step down the loss, for this network only. All shards take the same step."""
        weights = self._network.weights + self._others
        found = torch.autograd.grad(loss, weights, materialize_grads=True)
        grads = list(map(_with_strides_of, weights, _mean_over_shards(found)))
        if self._max_grad_norm:
            excess = (torch.nn.utils.get_total_norm(grads) / self._max_grad_norm).clamp(min=1)
            grads = [grad / excess for grad in grads]  # not in place: two weights may share one
        self._descend(weights, grads, rate)

    def _descend(self, weights: list[torch.Tensor], grads: list[torch.Tensor], rate: float) -> None:
        self._steps += 1
        steps = [weights[0].new_full((), self._steps)] * len(weights)
        with torch.no_grad():
            torch._fused_adam_(
                *(weights, grads, self._first, self._second, [], steps),
                lr=rate,
                beta1=self._momentum,
                beta2=_BETA2,
                eps=_EPSILON,
                weight_decay=0.0,
                amsgrad=False,
                maximize=False,
            )
        if self._steps % _FLUSH_EVERY == 0:
            # Where an input stays 0, its moments would decay into slow subnormal numbers.
            for moment in self._first + self._second:
                moment.masked_fill_(moment.abs() < _TINY, 0)

    def state(self) -> dict[str, Any]:
        """The network's weights, and each parameter's moments."""
        moments = {
            name: [moment.cpu().numpy() for moment in each]
            for name, each in self._moments().items()
        }
        steps = [np.array(self._steps, np.float32) for _ in moments["first"]]
        return {"weights": self._network.state(), **moments, "steps": steps}

    def restore(self, state: dict[str, Any]) -> None:
        self._network.restore(state["weights"])
        for name, each in self._moments().items():
            for moment, saved in zip(each, state[name], strict=True):
                moment.copy_(torch.from_numpy(saved))
        self._steps = int(state["steps"][0])

    def _moments(self) -> dict[str, list[torch.Tensor]]:
        by_parameter = self._network.by_parameter
        return {"first": by_parameter(self._first), "second": by_parameter(self._second)}


def _with_strides_of(weight: torch.Tensor, grad: torch.Tensor) -> torch.Tensor:
    """The fused step pairs numbers by their place in memory."""
    return grad if grad.stride() == weight.stride() else torch.empty_like(weight).copy_(grad)


def _mean_over_shards(grads: Sequence[torch.Tensor]) -> Sequence[torch.Tensor]:
    if shard_count() == 1:
        return grads
    own = grads[0] if len(grads) == 1 else torch.cat([grad.flatten() for grad in grads])
    mean = torch.from_numpy(all_reduce(own.cpu().numpy()) / shard_count()).to(own.device)
    parts = mean.flatten().split([grad.numel() for grad in grads])
    return [part.view(grad.shape) for part, grad in zip(parts, grads, strict=True)]

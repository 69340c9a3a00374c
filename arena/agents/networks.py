"""Networks that give a number for each action, and the optimiser that fits them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim.adam import adam

from arena.agents.architecture import LEAK, Architecture, Shape, has_senses
from arena.agents.devices import sent
from arena.agents.learners import MAX_WEIGHTS
from arena.agents.scoring import Scorer, moves_in
from arena.agents.senses import Senses
from arena.agents.sparse import SparseLinear
from arena.core.errors import ArenaError, Diverged

_ACTIVATIONS = {
    "leaky_relu": lambda: nn.LeakyReLU(LEAK, inplace=True),
    "relu": lambda: nn.ReLU(inplace=True),
    "tanh": nn.Tanh,
    "gelu": nn.GELU,
}


class Network(nn.Module):
    """A perceptron. A dueling head (Wang et al. 2016) adds one value to centred advantages."""

    def __init__(
        self, shape: Shape, architecture: Architecture, seed: int, dueling: bool = False
    ) -> None:
        super().__init__()
        self.architecture = Architecture(
            **architecture.model_dump(include=set(Architecture.model_fields))
        )
        self.dueling, self._width = dueling, shape.outputs * (1 + shape.spreads)
        self.senses: Senses | None = None
        self.scorer: Scorer | None = None
        self.layers = nn.Sequential()
        activation, spec = _ACTIVATIONS[architecture.activation], shape.spec
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            if spec and (architecture.normalise or has_senses(spec, architecture)):
                self.senses = Senses(spec, shape.inputs, architecture, activation)
            sensed = self.senses.width if self.senses else shape.inputs
            ends = (
                shape.outputs + dueling if shape.moves is None else 1 + architecture.move_hidden[0]
            )
            widths = [sensed + shape.beside, *architecture.hidden, ends]
            if sum(narrow * wide for narrow, wide in pairwise(widths)) > MAX_WEIGHTS:
                raise ArenaError(
                    f"Hidden layers of {list(architecture.hidden)} have more than {MAX_WEIGHTS:,} "
                    "weights, which is the limit. Make them smaller."
                )
            self._sparse = bool(architecture.hidden) and not (self.senses or shape.beside)
            for inputs, outputs in pairwise(widths[:-1]):
                linear = SparseLinear if self._sparse and not self.layers else nn.Linear
                self.layers.append(linear(inputs, outputs))
                if architecture.layer_norm:
                    self.layers.append(nn.LayerNorm(outputs))
                self.layers.append(activation())
            self.head = nn.Linear(widths[-2], widths[-1])
            if shape.moves is not None:
                self.scorer = Scorer(shape.moves, architecture.move_hidden, activation)
        self.log_spread = nn.Parameter(torch.zeros(shape.outputs)) if shape.spreads else None

    def forward(
        self,
        inputs: torch.Tensor,
        beside: torch.Tensor | None = None,
        moves: Sequence[torch.Tensor] = (),
    ) -> torch.Tensor:
        if not self._sparse:
            inputs = self.senses(inputs) if self.senses else inputs.float()
        if beside is not None:
            inputs = torch.cat([inputs, beside.to(inputs)], dim=1)
        outputs = self.head(self.layers(inputs))
        if self.scorer:
            return self.scorer(outputs, *moves)
        if self.dueling:
            value, advantages = outputs[:, :1], outputs[:, 1:]
            return value + advantages - advantages.mean(dim=1, keepdim=True)
        if self.log_spread is not None:
            return torch.cat([outputs, self.log_spread.expand_as(outputs)], dim=1)
        return outputs

    def trace(
        self,
        inputs: np.ndarray,
        beside: torch.Tensor | None = None,
        legal: np.ndarray | None = None,
    ) -> tuple[torch.Tensor, np.ndarray]:
        """The outputs twice: as a tensor for `Optimiser.descend`, and as numbers.

        Where moves are listed, there is one for each of the slots `legal`.
        """
        listed = moves_in(legal) if self.scorer and legal is not None else ()
        rows, *moves = sent(self.head.weight.device, inputs, *listed)
        outputs = self(rows, beside, moves)
        numbers = outputs.detach().cpu().numpy()
        if not np.isfinite(numbers).all():
            raise Diverged("A network's outputs turned NaN or infinite.")
        return outputs, numbers

    def answer(
        self,
        inputs: np.ndarray,
        beside: torch.Tensor | None = None,
        legal: np.ndarray | None = None,
    ) -> np.ndarray:
        if not len(inputs):  # which a user's module need not expect
            width = legal.shape[1] if self.scorer and legal is not None else self._width
            return np.zeros((0, width), np.float32)
        with torch.inference_mode():
            return self.trace(inputs, beside, legal)[1]

    def level(self) -> None:
        """Give all actions the same output."""
        with torch.no_grad():
            for weight in (self.scorer or self).head.parameters():
                weight.zero_()

    def adapt(self, inputs: np.ndarray) -> None:
        """Show new rows to the running normaliser, if there is one."""
        if self.senses:
            self.senses.adapt(inputs)

    def follow(self, other: "Network", share: float) -> None:
        """Move this share of the way to another network's weights, and take its normaliser."""
        with torch.no_grad():
            for own, theirs in zip(self.parameters(), other.parameters(), strict=True):
                own.lerp_(theirs, share)
            if self.senses and other.senses:
                for kept, shown in zip(self.senses.buffers(), other.senses.buffers(), strict=True):
                    kept.copy_(shown)

    def state(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.load_state_dict({name: torch.from_numpy(array) for name, array in state.items()})


class Optimiser:
    """Fused Adam. Torch's optimiser class would double the cost of a small network's step."""

    def __init__(self, network: Network, momentum: float) -> None:
        self._network, self._momentum = network, momentum
        self._weights: list[torch.Tensor] = [w for w in network.parameters() if w.requires_grad]
        self._moments = {
            "first": [torch.zeros_like(weight) for weight in self._weights],
            "second": [torch.zeros_like(weight) for weight in self._weights],
            "steps": [weight.new_zeros(()) for weight in self._weights],
        }

    def descend(self, outputs: torch.Tensor, gradient: np.ndarray, rate: float) -> None:
        """One step down a loss that has this `gradient` with respect to `outputs`."""
        # A scalar, because giving torch the gradient itself makes it import sympy (0.7 s).
        surrogate = (outputs * sent(outputs.device, gradient.astype("f4", copy=False))[0]).sum()
        slopes = torch.autograd.grad(surrogate, self._weights, materialize_grads=True)
        first, second, steps = self._moments.values()
        with torch.no_grad():
            adam(
                *(self._weights, list(map(_laid_like, self._weights, slopes))),
                *(first, second, [], steps),
                lr=rate,
                beta1=self._momentum,
                beta2=0.99,
                eps=1e-8,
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


def _laid_like(weight: torch.Tensor, slope: torch.Tensor) -> torch.Tensor:
    """The fused step pairs numbers by their place in memory."""
    return slope if slope.stride() == weight.stride() else torch.empty_like(weight).copy_(slope)

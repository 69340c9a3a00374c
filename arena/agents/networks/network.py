"""Networks that give a number for each action."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from arena.agents.networks.architecture import (
    LEAK,
    MAX_WEIGHTS,
    Architecture,
    NetworkShape,
    has_encoder,
    scored_moves,
)
from arena.agents.networks.cpu_kernels.perceptron import CompiledPerceptron
from arena.agents.networks.devices import find_device, to_device
from arena.agents.networks.encoder import Encoder
from arena.agents.networks.move_scorer import MoveScorer
from arena.core.code.kernels import JIT
from arena.core.errors import ArenaError, Diverged
from arena.core.system.generators import seeded_globals

_ACTIVATIONS = {
    "leaky_relu": lambda: nn.LeakyReLU(LEAK, inplace=True),
    "relu": lambda: nn.ReLU(inplace=True),
    "tanh": nn.Tanh,
    "gelu": nn.GELU,
}
_MOST_COMPILED = 400_000  # weights. More overflow a core's cache, and gain from torch's threads.


class NeuralNetwork(nn.Module):
    """A perceptron. A dueling head (Wang et al. 2016) adds one value to centred advantages."""

    def __init__(
        self,
        shape: NetworkShape,
        architecture: Architecture,
        seed: int,
        dueling: bool = False,
        device: str = "cpu",
    ) -> None:
        super().__init__()
        self.architecture = Architecture(
            **architecture.model_dump(include=set(Architecture.model_fields))
        )
        self.dueling, self._width = dueling, shape.outputs * (1 + shape.learns_std)
        self.senses: Encoder | None = None
        """The encoder. Agent files name its tensors after this attribute."""
        self.scorer: MoveScorer | None = None
        self.layers = nn.Sequential()
        activation, spec = _ACTIVATIONS[architecture.activation], shape.spec
        with seeded_globals(seed):
            if spec and (architecture.normalise or has_encoder(spec, architecture)):
                self.senses = Encoder(spec, shape.inputs, architecture, activation)
            encoded = self.senses.width if self.senses else shape.inputs
            moves = scored_moves(shape, architecture)
            head_width = 1 + architecture.move_hidden[0] if moves else shape.outputs + dueling
            widths = [encoded + shape.extra_inputs, *architecture.hidden, head_width]
            if sum(narrow * wide for narrow, wide in pairwise(widths)) > MAX_WEIGHTS:
                raise ArenaError(
                    f"Hidden layers of {list(architecture.hidden)} have more than {MAX_WEIGHTS:,} "
                    "weights, which is the limit. Make them smaller."
                )
            for inputs, outputs in pairwise(widths[:-1]):
                self.layers.append(nn.Linear(inputs, outputs))
                if architecture.layer_norm:
                    self.layers.append(nn.LayerNorm(outputs))
                self.layers.append(activation())
            self.head = nn.Linear(widths[-2], widths[-1])
            if moves:
                self.scorer = MoveScorer(moves, architecture.move_hidden, activation)
        self.log_spread = nn.Parameter(torch.zeros(shape.outputs)) if shape.learns_std else None
        self.to(find_device(device))
        small = sum(weight.numel() for weight in self.parameters()) <= _MOST_COMPILED
        encodes = spec is not None and has_encoder(spec, architecture)
        self._is_plain = JIT and small and not (encodes or shape.extra_inputs or shape.learns_std)

    @cached_property
    def _compiled(self) -> CompiledPerceptron | None:
        """Made on first use, when a copy has reached its device."""
        if not (self._is_plain and self.head.weight.is_cpu):
            return None
        layers, activation = [*self.layers, self.head], self.architecture.activation
        return CompiledPerceptron(layers, self.scorer, self.dueling, activation)

    def __getstate__(self) -> dict[str, Any]:
        """A copy's parameters have their own memory, so it needs its own compiled network."""
        return {key: value for key, value in super().__getstate__().items() if key != "_compiled"}

    @property
    def weights(self) -> list[torch.Tensor]:
        """The tensors that a loss's gradient reaches, and that an optimiser changes."""
        if self._compiled:
            return [self._compiled.weights]
        return [weight for weight in self.parameters() if weight.requires_grad]

    def by_parameter(self, tensors: list[torch.Tensor]) -> list[torch.Tensor]:
        """From tensors that are shaped like `weights`, a view for each parameter."""
        return self._compiled.split(tensors[0]) if self._compiled else tensors

    def forward(
        self,
        inputs: np.ndarray,
        legal: np.ndarray | None = None,
        extra_inputs: torch.Tensor | None = None,
    ) -> torch.Tensor:
        """[rows, outputs], on the CPU wherever the network is, for a loss to be made of.

        A scorer gives an output for each cell of `legal`, which is a mask or slots.
        """
        if self._compiled:
            outputs = self._compiled.forward(self._normalised(inputs), legal)
        else:
            outputs = self._outputs(self._hidden(inputs, extra_inputs), inputs, legal).cpu()
        check_finite(outputs.detach().numpy())
        return outputs

    def predict(
        self,
        inputs: np.ndarray,
        legal: np.ndarray | None = None,
        extra_inputs: torch.Tensor | None = None,
    ) -> np.ndarray:
        """The same without a gradient."""
        if not len(inputs):  # which a user's module need not expect
            width = legal.shape[1] if self.scorer and legal is not None else self._width
            return np.zeros((0, width), np.float32)
        if self._compiled:
            return check_finite(self._compiled.predict(self._normalised(inputs), legal))
        with torch.inference_mode():
            return self.forward(inputs, legal, extra_inputs).numpy()

    def _normalised(self, inputs: np.ndarray) -> np.ndarray:
        if not self.senses:
            return inputs
        return self.senses(to_device(inputs, self.head.weight.device)).numpy()

    def _hidden(self, inputs: np.ndarray, extra_inputs: torch.Tensor | None = None) -> torch.Tensor:
        rows = to_device(inputs, self.head.weight.device)
        rows = self.senses(rows) if self.senses else rows.float()
        if extra_inputs is not None:
            rows = torch.cat([rows, extra_inputs.to(rows)], dim=1)
        return self.layers(rows)

    def _outputs(self, hidden: torch.Tensor, inputs: np.ndarray, legal: Any) -> torch.Tensor:
        outputs = self.head(hidden)
        if self.scorer:
            return self.scorer(outputs, inputs, legal)
        if self.dueling:
            value, advantages = outputs[:, :1], outputs[:, 1:]
            return value + advantages - advantages.mean(dim=1, keepdim=True)
        if self.log_spread is not None:
            return torch.cat([outputs, self.log_spread.expand_as(outputs)], dim=1)
        return outputs

    def zero_head(self) -> None:
        """Give all actions the same output."""
        with torch.no_grad():
            for weight in (self.scorer or self).head.parameters():
                weight.zero_()

    def update_normaliser(self, inputs: np.ndarray) -> None:
        """Count new rows into the running normaliser, if there is one."""
        if self.senses:
            self.senses.update_normaliser(inputs)

    def soft_update(self, other: "NeuralNetwork", share: float) -> None:
        """Move this share of the way to another network's weights, and take its normaliser."""
        with torch.no_grad():
            for own, theirs in zip(self.weights, other.weights, strict=True):
                own.lerp_(theirs, share)
            if self.senses and other.senses:
                for kept, new in zip(self.senses.buffers(), other.senses.buffers(), strict=True):
                    kept.copy_(new)

    def state(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.load_state_dict({name: torch.from_numpy(array) for name, array in state.items()})


def check_finite(outputs: np.ndarray) -> np.ndarray:
    if not np.isfinite(outputs).all():
        raise Diverged("A network's outputs turned NaN or infinite.")
    return outputs

"""Networks that give a number for each action."""

from collections.abc import Sequence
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
)
from arena.agents.networks.cpu_kernels import perceptron
from arena.agents.networks.cpu_kernels.perceptron import Tape
from arena.agents.networks.cpu_kernels.sequential import CompiledSequential
from arena.agents.networks.devices import to_device
from arena.agents.networks.encoder import Encoder
from arena.agents.networks.move_scorer import MoveScorer, moves_in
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
Graph = torch.Tensor | Tape
"""What a backward pass starts from: torch's outputs, or the tape of the compiled loops."""


class NeuralNetwork(nn.Module):
    """A perceptron. A dueling head (Wang et al. 2016) adds one value to centred advantages."""

    def __init__(
        self, shape: NetworkShape, architecture: Architecture, seed: int, dueling: bool = False
    ) -> None:
        super().__init__()
        self.architecture = Architecture(
            **architecture.model_dump(include=set(Architecture.model_fields))
        )
        self.dueling, self._width = dueling, shape.outputs * (1 + shape.spreads)
        self.senses: Encoder | None = None
        """The encoder. Agent files name its tensors after this attribute."""
        self.scorer: MoveScorer | None = None
        self.layers = nn.Sequential()
        activation, spec = _ACTIVATIONS[architecture.activation], shape.spec
        with seeded_globals(seed):
            if spec and (architecture.normalise or has_encoder(spec, architecture)):
                self.senses = Encoder(spec, shape.inputs, architecture, activation)
            encoded = self.senses.width if self.senses else shape.inputs
            ends = (
                shape.outputs + dueling if shape.moves is None else 1 + architecture.move_hidden[0]
            )
            widths = [encoded + shape.extra_inputs, *architecture.hidden, ends]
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
            if shape.moves is not None:
                moves = np.require(shape.moves, requirements=["C", "W"])  # as torch needs them
                self.scorer = MoveScorer(moves, architecture.move_hidden, activation)
        self.log_spread = nn.Parameter(torch.zeros(shape.outputs)) if shape.spreads else None
        self._sequences: list[CompiledSequential] = []
        small = sum(weight.numel() for weight in self.parameters()) <= _MOST_COMPILED
        if JIT and small and not (self.senses or shape.extra_inputs or shape.spreads):
            sequences = [[*self.layers, self.head]]
            sequences += [self.scorer.sequence] if self.scorer else []
            self._sequences = [
                CompiledSequential(modules, architecture.activation) for modules in sequences
            ]

    def forward(
        self,
        inputs: torch.Tensor,
        extra_inputs: torch.Tensor | None = None,
        moves: Sequence[torch.Tensor] = (),
    ) -> torch.Tensor:
        inputs = self.senses(inputs) if self.senses else inputs.float()
        if extra_inputs is not None:
            inputs = torch.cat([inputs, extra_inputs.to(inputs)], dim=1)
        outputs = self.head(self.layers(inputs))
        if self.scorer:
            return self.scorer(outputs, *moves)
        if self.dueling:
            value, advantages = outputs[:, :1], outputs[:, 1:]
            return value + advantages - advantages.mean(dim=1, keepdim=True)
        if self.log_spread is not None:
            return torch.cat([outputs, self.log_spread.expand_as(outputs)], dim=1)
        return outputs

    def forward_with_graph(
        self, inputs: np.ndarray, legal: np.ndarray | None = None
    ) -> tuple[Graph, np.ndarray]:
        """The forward pass for training: its graph, for `Optimiser.step`, and the outputs.

        Where moves are listed, there is an output for each of the slots `legal`.
        """
        if self._compiled:
            return self._run_compiled(inputs, legal, keep_graph=True)
        return self.forward_in_torch(inputs, legal=legal)

    def predict(
        self,
        inputs: np.ndarray,
        extra_inputs: torch.Tensor | None = None,
        legal: np.ndarray | None = None,
    ) -> np.ndarray:
        if not len(inputs):  # which a user's module need not expect
            width = legal.shape[1] if self.scorer and legal is not None else self._width
            return np.zeros((0, width), np.float32)
        if self._compiled:
            return self._run_compiled(inputs, legal, keep_graph=False)[1]
        with torch.inference_mode():
            return self.forward_in_torch(inputs, extra_inputs, legal)[1]

    def forward_in_torch(
        self,
        inputs: np.ndarray,
        extra_inputs: torch.Tensor | None = None,
        legal: np.ndarray | None = None,
    ) -> tuple[torch.Tensor, np.ndarray]:
        """A forward pass whose graph is torch's, so that another network can go on from it."""
        listed = moves_in(legal) if self.scorer and legal is not None else ()
        rows, *moves = to_device(self.head.weight.device, inputs, *listed)
        outputs = self(rows, extra_inputs, moves)
        return outputs, _finite(outputs.detach().cpu().numpy())

    @property
    def _compiled(self) -> bool:
        return bool(self._sequences) and self.head.weight.is_cpu

    def _run_compiled(
        self, inputs: np.ndarray, legal: Any, keep_graph: bool
    ) -> tuple[Tape, np.ndarray]:
        layers = self._sequences
        if self.scorer:
            features = self.scorer.features.numpy()
            tape, outputs = perceptron.run_scored(layers, inputs, keep_graph, features, legal)
        else:
            tape, outputs = perceptron.run_plain(layers[0], inputs, keep_graph, self.dueling)
        return tape, _finite(outputs)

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
            for own, theirs in zip(self.parameters(), other.parameters(), strict=True):
                own.lerp_(theirs, share)
            if self.senses and other.senses:
                for kept, new in zip(self.senses.buffers(), other.senses.buffers(), strict=True):
                    kept.copy_(new)

    def state(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.load_state_dict({name: torch.from_numpy(array) for name, array in state.items()})


def _finite(outputs: np.ndarray) -> np.ndarray:
    if not np.isfinite(outputs).all():
        raise Diverged("A network's outputs turned NaN or infinite.")
    return outputs

"""A saved network on NumPy alone. Importing torch takes longer than a person should wait."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from arena.agents.networks.architecture import (
    LEAK,
    Architecture,
    has_encoder,
    scored_moves,
    shape_of,
)
from arena.agents.networks.features import features
from arena.agents.networks.move_rows import MoveRows
from arena.agents.policies.stored_network import (
    StoredNetwork,
    stored_exploration,
    stored_value_head,
)
from arena.core.batches import as_asked, as_batch
from arena.core.sampling import softmax
from arena.core.spec import GameSpec

_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "leaky_relu": lambda x: np.maximum(x, LEAK * x),
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "gelu": lambda x: x * (1 + np.vectorize(math.erf, [x.dtype])(x * 0.5**0.5)) / 2,
}
_EPSILON = 1e-5  # of torch's layer norm
_CACHED_ROWS = 256  # at a time, whose activations stay in the processor's cache


class Affine(NamedTuple):
    weight: np.ndarray
    bias: np.ndarray


class NumpyPolicy(StoredNetwork):
    """It reads what a `NetworkPolicy` stores, and agrees with it up to rounding."""

    def __init__(self, spec: GameSpec, contents: dict[str, Any]) -> None:
        super().__init__("agent", spec)
        self._contents = contents
        self.temperature, self.exploration = stored_exploration(contents)
        architecture = Architecture.checked(contents["architecture"], "network setting")
        self.activation, normed = architecture.activation, architecture.layer_norm
        self.value_head = stored_value_head(spec, contents)
        shape, dueling = shape_of(spec, self.value_head), bool(contents["dueling"])
        inputs, actions, self.moves = shape.inputs, shape.outputs, scored_moves(shape, architecture)
        self.move_layers: list[Affine] = []
        """Where moves are scored. The first has no bias but the state's code."""
        if self.moves:
            sizes = [self.moves.width, *architecture.move_hidden, 1]
            names = ["moves", *(f"layers.{2 * at + 1}" for at in range(len(sizes) - 3)), "head"]
            for name, (narrow, wide) in zip(names, pairwise(sizes), strict=True):
                biased = name.startswith("layers")
                self.move_layers.append(self._part(f"scorer.{name}", wide, narrow, biased=biased))
            actions, dueling = sizes[1], True
        widths = [inputs, *architecture.hidden]
        self.layers: list[tuple[Affine, Affine | None]] = []
        """Each with its layer norm."""
        for depth, (narrow, wide) in enumerate(pairwise(widths)):
            at = depth * (2 + normed)
            norm = self._part(f"layers.{at + 1}", wide) if normed else None
            self.layers.append((self._part(f"layers.{at}", wide, narrow), norm))
        # A dueling head's value is the same for all actions, so it changes no choice.
        head = self._part("head", actions + dueling, widths[-1])
        self.head = Affine(head.weight[-actions:], head.bias[-actions:])
        self.centre, self.scale = np.zeros(inputs, np.float32), np.ones(inputs, np.float32)
        """Of the running normaliser."""
        if architecture.normalise:
            self.centre += contents["weights"]["senses.mean"]
            self.scale *= contents["weights"]["senses.deviation"]

    @staticmethod
    def reads(spec: GameSpec, contents: dict[str, Any]) -> bool:
        return not has_encoder(spec, Architecture.checked(contents["architecture"], "setting"))

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        seen, allowed = as_batch(self.spec, obs, legal)
        inputs, chances = features(self.spec, seen, player), np.zeros(allowed.shape, np.float32)
        for start in range(0, len(inputs), _CACHED_ROWS):
            rows = slice(start, start + _CACHED_ROWS)
            outputs = self.outputs(inputs[rows])
            if self.moves:
                outputs = self._scores(outputs, self.moves, inputs[rows], allowed[rows])
            chances[rows] = softmax(outputs, allowed[rows], self.temperature, self.exploration)
        return as_asked(chances, allowed, legal)

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        rows = (inputs.astype(np.float32) - self.centre) / self.scale
        for linear, norm in self.layers:
            rows = rows @ linear.weight.T + linear.bias
            if norm:
                rows -= rows.mean(axis=1, keepdims=True)
                rows /= np.sqrt(rows.var(axis=1, keepdims=True) + _EPSILON)
                rows = rows * norm.weight + norm.bias
            rows = _ACTIVATIONS[self.activation](rows)
        return rows @ self.head.weight.T + self.head.bias

    def _scores(
        self, codes: np.ndarray, described: MoveRows, inputs: np.ndarray, legal: np.ndarray
    ) -> np.ndarray:
        (first, *rest), (moves, cell, row) = self.move_layers, described.of(inputs, legal)
        rows, scores = moves @ first.weight.T + codes[row], np.zeros(legal.shape, np.float32)
        for linear in rest:
            rows = _ACTIVATIONS[self.activation](rows) @ linear.weight.T + linear.bias
        scores.put(cell, rows)
        return scores

    def contents(self) -> dict[str, Any]:
        return self._contents

    @classmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self:
        return cls(spec, contents)

    def _part(self, name: str, *shape: int, biased: bool = True) -> Affine:
        weights = self._contents["weights"]
        weight = weights[f"{name}.weight"]
        bias = weights[f"{name}.bias"] if biased else np.zeros(len(weight))
        if (weight.shape, bias.shape) != (shape, shape[:1]):
            raise ValueError("its weights do not fit its game and architecture")
        return Affine(weight.astype(np.float32), bias.astype(np.float32))

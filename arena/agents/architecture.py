"""The shape of a network."""

from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from arena.agents.features import feature_count, is_packed
from arena.core.parts import Part, find_part, spelled
from arena.core.registry import Registry
from arena.core.settings import Settings
from arena.core.spec import GameSpec

Activation = Literal["leaky_relu", "relu", "tanh", "gelu"]
LEAK = 0.1
MOVE_HIDDEN = (128, 64)
Size = Annotated[int, Field(ge=1, le=4096)]


class Conv(Part):
    """A convolution without padding, and then the activation."""

    channels: Size
    size: Size = 3
    stride: Size = 1


class Pool(Part):
    """The largest value of each square."""

    size: Size = 2


LAYERS: Registry[type[Any]] = Registry(
    "layer", {"conv": f"{__name__}:Conv", "pool": f"{__name__}:Pool"}
)
MODULES: Registry[Callable[[GameSpec], Any]] = Registry("network module", {})


class Architecture(Settings):
    hidden: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(max_length=32)] = (64, 64)
    """The width of each hidden layer."""
    move_hidden: Annotated[tuple[Size, ...], Field(min_length=1, max_length=8)] = MOVE_HIDDEN
    """Where a game lists its moves: the layers that each move passes with the state's code."""
    activation: Activation = "leaky_relu"
    """leaky_relu, relu, tanh or gelu. With relu, many units die in a long run."""
    layer_norm: bool = False
    """Normalise each hidden layer."""
    layers: Annotated[tuple[str, ...], Field(max_length=32)] = ()
    """What each image passes before the hidden layers: [conv(16,8,4), pool(2)]."""
    module: str = ""
    """In their place: the registered name of your own torch module."""
    normalise: bool = False
    """Standardise all numbers but an image's, by their running mean and deviation."""

    @field_validator("layers", mode="before")
    @classmethod
    def _spelled_out(cls, layers: Any) -> Any:
        listed = layers if isinstance(layers, list | tuple) else [layers]
        return [str(spelled(LAYERS, find_part(LAYERS, layer))) for layer in listed]

    @model_validator(mode="after")
    def _a_module_stands_alone(self) -> Self:
        if self.module:
            self.refuse_changes(["layers", "normalise"], "a network without a module")
        return self

    @field_validator("hidden", "move_hidden", mode="before")
    @classmethod
    def _one_layer(cls, hidden: Any) -> Any:
        return [hidden] if type(hidden) is int else hidden


class Shape(NamedTuple):
    inputs: int
    outputs: int
    spec: GameSpec | None = None
    """Where the inputs are a game's `features`."""
    beside: int = 0
    """Further inputs, which join them at the hidden layers."""
    spreads: bool = False
    """The outputs are followed by the log of a spread for each, which no input changes."""
    moves: Any = None
    """Their features, where the outputs are a score for each legal move of a list."""


def shape_of(spec: GameSpec) -> Shape:
    """Of a network with a number for each action."""
    return Shape(feature_count(spec), len(spec.actions), spec, moves=spec.move_features)


def least_weights(spec: GameSpec, architecture: Architecture) -> int:
    """A lower bound for a network of this game, which takes no building."""
    inputs = 1 if architecture.layers or architecture.module else feature_count(spec)
    outputs = architecture.move_hidden[0] if spec.listed else len(spec.actions)
    chains = [(inputs, *architecture.hidden, outputs)]
    if spec.listed:
        chains.append((spec.move_features.shape[1], *architecture.move_hidden))
    return sum(narrow * wide for chain in chains for narrow, wide in pairwise(chain))


def has_senses(spec: GameSpec, architecture: Architecture) -> bool:
    """Whether more than scaling comes before the hidden layers."""
    return bool(architecture.layers or architecture.module or spec.pixels or is_packed(spec))

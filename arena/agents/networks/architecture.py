"""The settings and sizes of a network, which can be read without torch."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, StrictBool, field_validator, model_validator

from arena.agents.networks.features import feature_count, is_packed
from arena.agents.networks.move_rows import MoveRows
from arena.agents.networks.value_head import ValueHead
from arena.core import fields
from arena.core.errors import ArenaError
from arena.core.parts import Part, find_part, spelled
from arena.core.registry import Registry
from arena.core.settings import Settings
from arena.core.spec import GameSpec

Activation = Literal["leaky_relu", "relu", "tanh", "gelu"]
LEAK = 0.1
MAX_WEIGHTS = 100_000_000
MOVE_HIDDEN = (128, 64)
Size = Annotated[int, Field(ge=1, le=4096)]


class Conv(Part):
    """A convolution without padding, and then the activation."""

    channels: Size
    size: Size = 3
    stride: Size = 1


class MaxPool(Part):
    """The largest value of each square."""

    size: Size = 2


class Residual(Part):
    """For a board: a 3 by 3 convolution, and then residual blocks of two each. The size stays."""

    channels: Size = 32
    blocks: Annotated[int, Field(ge=1, le=64)] = 2


LAYERS: Registry[type[Any]] = Registry(
    "layer",
    {"conv": f"{__name__}:Conv", "pool": f"{__name__}:MaxPool", "residual": f"{__name__}:Residual"},
)
MODULES: Registry[Callable[[GameSpec], Any]] = Registry("network module", {})


class Architecture(Settings):
    hidden: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(max_length=32)] = (64, 64)
    """The width of each hidden layer."""
    move_hidden: Annotated[tuple[Size, ...], Field(min_length=1, max_length=8)] = MOVE_HIDDEN
    """Where moves are scored: the layers that each passes with the state's code."""
    move_inputs: StrictBool = False
    """Score each legal move with the same weights, from what the observation says about it."""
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

    @model_validator(mode="after")
    def _moves_read_plain_inputs(self) -> Self:
        if self.normalise:
            self.refuse_changes(["move_inputs"], "normalise=false")
        return self

    @field_validator("hidden", "move_hidden", mode="before")
    @classmethod
    def _one_layer(cls, hidden: Any) -> Any:
        return [hidden] if type(hidden) is int else hidden


class NetworkShape(NamedTuple):
    inputs: int
    outputs: int
    spec: GameSpec | None = None
    """Where the inputs are a game's `features`."""
    extra_inputs: int = 0
    """Further inputs, which join them at the hidden layers."""
    learns_std: bool = False
    """The outputs are followed by the log of a spread for each, which no input changes."""
    moves: Any = None
    """Their features, where the outputs are a score for each legal move of a list."""


def shape_of(spec: GameSpec, value_head: ValueHead | None = None) -> NetworkShape:
    """Of a network with a number for each action."""
    outputs = len(spec.actions) + (value_head.width if value_head else 0)
    moves = spec.move_features if spec.listed else None
    return NetworkShape(feature_count(spec), outputs, spec, moves=moves)


def scored_moves(shape: NetworkShape, architecture: Architecture) -> MoveRows | None:
    """Where the network scores each legal move, and has no output for each action."""
    spec = shape.spec
    if architecture.move_inputs and spec and shape.outputs == len(spec.actions):
        if spec.move_inputs is None:
            raise ArenaError(f"{spec.name} declares no move_inputs. Leave that setting out.")
        return MoveRows(spec.move_features, spec.move_inputs)
    return None if shape.moves is None else MoveRows(shape.moves, np.zeros((0, 0), np.int32))


class EncoderShape(NamedTuple):
    """The sizes of an `Encoder`, worked out without building it."""

    images: list[fields.ObsField]
    numbers: int
    """The inputs that are in no image."""
    width: int
    """Of all that it hands to the hidden layers, but for a module's part."""
    weights: int
    """Of the convolutions."""


def encoder_shape(spec: GameSpec, inputs: int, architecture: Architecture) -> EncoderShape:
    if architecture.module:
        numbers = inputs - sum(math.prod(array.shape) for array in spec.arrays)
        return EncoderShape(list(spec.arrays), numbers, numbers, 0)
    # A dict's small arrays are numbers. A lone board of any size is an image, if asked.
    lone = not spec.obs_fields and len(spec.obs_shape) > 1 and bool(architecture.layers)
    arrays = spec.arrays if has_encoder(spec, architecture) else ()
    images = [each for each in arrays if lone or fields.is_image(each.shape)]
    if architecture.layers and not images:
        raise ArenaError(f"{spec.name} shows no image for the layers to read. Leave them out.")
    layers = [find_part(LAYERS, name) for name in architecture.layers]
    numbers = width = inputs - sum(math.prod(image.shape) for image in images)
    weights = 0
    for image in images:
        planes, *sides = fields.planes(image.shape)
        for name, layer in zip(architecture.layers, layers, strict=True):
            if isinstance(layer, Residual):
                weights += 9 * layer.channels * (planes + 2 * layer.blocks * layer.channels)
                planes = layer.channels
                continue
            if min(sides) < layer.size:
                raise ArenaError(
                    f"The layer {name} is larger than what is left of the image, {sides[0]} by "
                    f"{sides[1]}. Use smaller sizes or strides, or fewer layers."
                )
            stride = layer.size
            if isinstance(layer, Conv):
                weights += planes * layer.channels * layer.size**2
                planes, stride = layer.channels, layer.stride
            sides = [(side - layer.size) // stride + 1 for side in sides]
        width += planes * math.prod(sides)
    return EncoderShape(images, numbers, width, weights)


def least_weights(spec: GameSpec, architecture: Architecture, module_width: int) -> int:
    """Of a network for this game: all but its biases and a module's own."""
    encoder = encoder_shape(spec, feature_count(spec), architecture)
    moves = scored_moves(shape_of(spec), architecture)
    outputs = architecture.move_hidden[0] if moves else len(spec.actions)
    chains = [(encoder.width + module_width, *architecture.hidden, outputs)]
    if moves:
        chains.append((moves.width, *architecture.move_hidden))
    dense = sum(narrow * wide for chain in chains for narrow, wide in pairwise(chain))
    return encoder.weights + dense


def has_encoder(spec: GameSpec, architecture: Architecture) -> bool:
    """Whether more than scaling comes before the hidden layers."""
    return bool(architecture.layers or architecture.module or spec.pixels or is_packed(spec))

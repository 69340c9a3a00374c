"""The shape of a network."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from arena.agents.features import feature_count
from arena.core.settings import Settings
from arena.core.spec import GameSpec

Activation = Literal["leaky_relu", "relu", "tanh", "gelu"]
LEAK = 0.1


class Architecture(Settings):
    hidden: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(max_length=32)] = (64, 64)
    """The width of each hidden layer."""
    activation: Activation = "leaky_relu"
    """leaky_relu, relu, tanh or gelu. With relu, many units die in a long run."""
    layer_norm: bool = False
    """Normalise each hidden layer."""

    @field_validator("hidden", mode="before")
    @classmethod
    def _one_layer(cls, hidden: Any) -> Any:
        return [hidden] if type(hidden) is int else hidden


def shape_of(spec: GameSpec) -> tuple[int, int]:
    """The inputs and outputs of a network with a number for each action."""
    return feature_count(spec), len(spec.actions)

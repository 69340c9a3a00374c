"""What a network's policy offers, whether torch or NumPy runs it."""

from abc import abstractmethod
from typing import Any

import numpy as np

from arena.agents.networks.value_head import ValueHead
from arena.agents.policies.agent_file import StoredPolicy
from arena.core.spec import GameSpec


class StoredNetwork(StoredPolicy):
    kind = "network"
    value_head: ValueHead | None = None
    """Where it also estimates values, for search."""

    @abstractmethod
    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """From features: a number for each action of a mask, and then any values."""


def stored_exploration(contents: dict[str, Any]) -> tuple[float, float]:
    """A stored network's temperature and exploration."""
    temperature, exploration = float(contents["temperature"]), float(contents["exploration"])
    if not (temperature >= 0 and 0 <= exploration <= 1):
        raise ValueError("its temperature or exploration is impossible")
    return temperature, exploration


def stored_value_head(spec: GameSpec, contents: dict[str, Any]) -> ValueHead | None:
    if "value_unit" not in contents:
        return None
    if spec.listed or contents["dueling"]:
        raise ValueError("its kind of network has no values")
    return ValueHead.of(spec, float(contents["value_unit"]), float(contents.get("value_offset", 0)))

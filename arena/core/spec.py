"""What a game looks like from outside."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from arena.core.errors import ArenaError, notify

_checker: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
_TIDIED: dict[str, Callable[[Any], Any]] = {
    "actions": lambda names: tuple(map(str, range(names) if isinstance(names, int) else names)),
    "obs_shape": lambda shape: np.atleast_1d(shape).tolist(),
    "obs_dtype": lambda dtype: np.dtype(dtype).name,
}


@dataclass(frozen=True, kw_only=True)
class GameSpec:
    """All that an environment, a learner or an agent file needs to know about a game."""

    name: str
    """For a game made by name, the canonical name: `leduc(players=2)`."""
    seats: int
    actions: tuple[str, ...]
    """The name of each action, by its number."""
    obs_shape: tuple[int, ...]
    payoff_range: tuple[float, float]
    """Bounds on one seat's payoff for a whole game."""
    obs_dtype: str = "uint8"
    obs_shows_seat: bool = True
    """If not, networks get the seat as a further input."""
    payoff_unit: str = "points"
    zero_sum: bool = True
    rules_version: int = 1
    layout: str = ""
    """Shared by games whose observations and actions mean the same. By default the bare name."""
    tables: int = 1024
    """How many tables an environment opens unless told otherwise."""
    learner: str = "nfsp"
    """The default learner for self-play."""
    tuned: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, compare=False, repr=False)
    """By learner: default `agent.*` and `train.*` settings, and the default budget in `games`."""

    def __post_init__(self) -> None:
        """Every field takes the form in which a file will store it and read it back."""
        for each in fields(self):
            given = getattr(self, each.name)
            try:
                value = _TIDIED.get(each.name, lambda same: same)(given)
                object.__setattr__(self, each.name, _checker(each.type).validate_python(value))
            except (TypeError, ValueError):
                raise ArenaError(
                    f"A game's {each.name} cannot be {given!r:.80}. See GameSpec in the manual."
                ) from None
        object.__setattr__(self, "layout", self.layout or self.name.partition("(")[0])
        if min(self.seats, len(self.actions), *self.obs_shape, len(self.obs_shape)) < 1:
            raise ArenaError(f"{self.name} needs at least one seat, action and observed value.")

    def stored(self) -> dict[str, Any]:
        """What a file says about its game."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.compare}

    @classmethod
    def from_stored(cls, stored: Any) -> "GameSpec":
        return cls(**stored)

    def check_fits(self, trained_on: "GameSpec", agent: str) -> None:
        """Refuse an agent whose observations or actions mean something else in this game."""
        ours, theirs = ((spec.layout, spec.obs_shape, spec.actions) for spec in (self, trained_on))
        if ours != theirs:
            raise ArenaError(
                f"{agent} is an agent for {trained_on.name} and cannot play {self.name}: their "
                f"observations or actions differ. Use it in {trained_on.name!r}, or train an "
                f"agent for {self.name!r}."
            )
        if (self.name, self.rules_version) != (trained_on.name, trained_on.rules_version):
            notify(
                f"{agent} was trained on {trained_on.name} (rules {trained_on.rules_version}), "
                f"and now plays {self.name} (rules {self.rules_version})."
            )

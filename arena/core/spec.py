"""What a game looks like from outside."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from arena.core.errors import ArenaError, notify
from arena.core.fields import ObsField, is_image, pack, unpack, width
from arena.core.ragged import MAX_LISTED, SLOT

LIMITS = {"seats": 1024, "actions": 2**20, "observed values": 2**27, "observed arrays": 1024}
_MOST_AXES = 16
_DEFINING = (
    *("name", "seats", "teams", "actions", "action_bounds", "most_legal", "move_features"),
    *("obs_shape", "obs_dtype", "payoff_range", "big_blind", "solved", "rules_version"),
)
_checker: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
_TIDIED: dict[str, Callable[[Any], Any]] = {
    "actions": lambda names: tuple(map(str, range(names) if isinstance(names, int) else names)),
    "obs_shape": lambda shape: np.atleast_1d(shape).tolist(),
    "payoff_range": lambda bounds: np.clip(bounds, -1e38, 1e38).tolist(),  # JSON has no infinity
    "obs_dtype": lambda dtype: np.dtype(dtype).name,
    "move_features": lambda features: None if features is None else np.asarray(features),
}


def check_size(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise ArenaError(f"A game has at most {LIMITS[what]:,} {what}, and this one has more.")


@dataclass(frozen=True, kw_only=True)
class GameSpec:
    """All that an environment, a learner or an agent file needs to know about a game."""

    name: str
    """For a game made by name, the canonical name: `leduc(players=2)`."""
    seats: int
    actions: tuple[str, ...]
    """The name of each action, by its number; or of each number in a continuous action."""
    obs_shape: tuple[int, ...]
    payoff_range: tuple[float, float]
    """Bounds on one seat's payoff for a whole game."""
    obs_dtype: str = "uint8"
    obs_fields: tuple[ObsField, ...] = ()
    """Where an observation is a dict: its arrays. `obs_shape` is then that of their bytes."""
    pixels: bool = False
    """Whether the bytes of its images run up to 255."""
    action_bounds: tuple[tuple[float, float], ...] = ()
    """Where actions are continuous: the least and the most of each number."""
    most_legal: int = 0
    """Where legal actions are listed, and not masked: the most that a decision can have."""
    move_features: Any = field(default=None, compare=False, repr=False)
    """With `most_legal`: bool [actions, features], by which a network tells the moves apart."""
    shaped: bool = False
    """Whether learners get other rewards than the game's own score."""
    obs_shows_seat: bool = True
    """If not, networks get the seat as a further input."""
    seats_alike: bool = False
    """The observation is all that any seat needs, so networks never get the seat."""
    observation: str = field(default="", compare=False)
    """A few words on what an observation holds."""
    teams: tuple[int, ...] = ()
    """The side that each seat plays for, counted from 0. By default each plays for itself."""
    payoff_unit: str = "points"
    big_blind: int = field(default=0, compare=False)
    """In a game that has one. Tournaments then show big blinds per 100 hands too."""
    sized: bool = field(default=False, compare=False)
    """Whether its moves have sizes, so that `step` takes exact amounts."""
    open_moves: bool = field(default=False, compare=False)
    """Whether every seat sees each move as it is made. If not, a person is not told them."""
    perfect_information: bool = field(default=False, compare=False)
    """Whether every seat sees the whole table. Only chance that is still to come is unknown."""
    symmetries: Any = field(default=(), compare=False, repr=False)
    """Pairs `(cells, moves)`: the mirror image of an observation is `obs.flat[cells]`, and that of
    anything by action is `legal[moves]`."""
    solved: float | None = field(default=None, compare=False)
    """With one seat: the mean score at which the game counts as solved, if there is one."""
    zero_sum: bool = True
    competitive: bool = field(default=False, compare=False)
    """One side wins what the other loses, though sides of unequal size keep the sum from 0."""
    rules_version: int = 1
    layout: str = ""
    """Shared by games whose observations and actions mean the same. By default the bare name."""
    replayable: bool = True
    """Whether a deal goes the same way again under the same actions."""
    tables: int = 0
    """How many tables an environment opens unless told otherwise. 0 leaves it to the game."""
    games_a_second: float = field(default=0, compare=False)
    """A rough guess at its speed in training, which sizes default budgets and tournaments."""
    steps_a_second: float = field(default=20_000, compare=False)
    """The same in moves."""
    learner: str = ""
    """The default learner for self-play. Empty leaves it to the presets."""
    tuned: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, compare=False, repr=False)
    """By learner: default `agent.*` and `train.*` settings, and a budget in `games` or `steps`."""
    adapt_policy: Any = field(default=None, compare=False, repr=False)
    """Given a policy and this spec, it wraps another layout's in a `LayoutAdapter`, if it can."""

    def __post_init__(self) -> None:
        """Every field takes the form in which a file will store it and read it back."""
        if isinstance(self.actions, int):
            check_size("actions", self.actions)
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
        self._check_sizes()
        object.__setattr__(self, "teams", self.teams or tuple(range(self.seats)))
        if len(self.teams) != self.seats or set(self.teams) != set(range(self.sides)):
            raise ArenaError(
                f"The teams of {self.name} must give each of its {self.seats} seats a side, "
                f"counted from 0 without a gap, not {self.teams}."
            )
        if self.continuous and len(self.action_bounds) != len(self.actions):
            raise ArenaError(f"{self.name} needs a pair of action_bounds for each of its actions.")
        if self.listed or self.move_features is not None:
            self._check_listing()
        object.__setattr__(self, "symmetries", self._checked_symmetries())
        if min(self.tables, self.games_a_second) < 0:
            raise ArenaError(f"The tables and games_a_second of {self.name} cannot be negative.")

    def _check_sizes(self) -> None:
        check_size("seats", self.seats)
        check_size("actions", len(self.actions))
        check_size("observed arrays", len(self.obs_fields))
        for array in (ObsField("", self.obs_shape, self.obs_dtype), *self.obs_fields):
            if len(array.shape) > _MOST_AXES or np.dtype(array.dtype).kind not in "biuf":
                raise ArenaError(f"{self.name} must observe numbers, on at most {_MOST_AXES} axes.")
            check_size("observed values", math.prod(array.shape))
        if self.obs_fields and self.obs_shape != (width(self.obs_fields),):
            raise ArenaError(f"The obs_shape of {self.name} must count the bytes of its fields.")

    def _checked_symmetries(self) -> tuple[tuple[np.ndarray, ...], ...]:
        sizes = math.prod(self.obs_shape), len(self.actions)
        pairs: Any = None
        with suppress(TypeError, ValueError):
            pairs = tuple((np.ravel(cells), np.ravel(moves)) for cells, moves in self.symmetries)
        if pairs and (self.listed or self.continuous):
            raise ArenaError(f"Symmetries are for actions in a mask. Give {self.name} none.")
        with suppress(TypeError):
            orders = (each for pair in pairs for each in zip(pair, sizes, strict=True))
            if all(np.array_equal(np.sort(order), np.arange(size)) for order, size in orders):
                return tuple(tuple(order.astype(np.int64) for order in pair) for pair in pairs)
        raise ArenaError(
            f"The symmetries of {self.name} must be a list of pairs (cells, moves): the numbers "
            f"below {sizes[0]:,} in some order, and those below {sizes[1]:,}."
        )

    def _check_listing(self) -> None:
        features, count = np.asarray(self.move_features), len(self.actions)
        if not 1 < self.most_legal <= count <= MAX_LISTED or self.continuous:
            raise ArenaError(
                f"With listed actions, {self.name} needs a most_legal from 2 to its number of "
                f"actions, and at most {MAX_LISTED:,} of those."
            )
        described = features.dtype == bool and features.ndim == 2 and features.size
        if self.move_features is not None and not (described and len(features) == count):
            raise ArenaError(f"The move_features of {self.name} must be bool [actions, features].")

    @property
    def listed(self) -> bool:
        return self.most_legal > 0

    @property
    def legal_width(self) -> int:
        """Of a row of legal actions inside arena: a mask, or slots."""
        return self.most_legal or len(self.actions)

    @property
    def legal_dtype(self) -> str:
        return SLOT if self.listed else "bool"

    @property
    def continuous(self) -> bool:
        return bool(self.action_bounds)

    @property
    def action_shape(self) -> tuple[int, ...]:
        return (len(self.actions),) if self.continuous else ()

    @property
    def action_dtype(self) -> str:
        return "float32" if self.continuous else "int64"

    @property
    def arrays(self) -> tuple[ObsField, ...]:
        """Of an observation, whether it is a dict or one array."""
        return self.obs_fields or (ObsField("", self.obs_shape, self.obs_dtype),)

    @property
    def has_images(self) -> bool:
        return any(is_image(array.shape) for array in self.arrays)

    def unpack(self, obs: np.ndarray) -> Any:
        """Observations as a step shows them: a dict of arrays, if the game has one."""
        return unpack(self.obs_fields, obs) if self.obs_fields else obs

    def pack(self, obs: Any) -> np.ndarray:
        """Observations as trajectories hold them: one array."""
        is_dict = self.obs_fields and isinstance(obs, Mapping)
        return pack(self.obs_fields, obs) if is_dict else np.ascontiguousarray(obs)

    @property
    def sides(self) -> int:
        return len(set(self.teams))

    @property
    def opposing_teams(self) -> tuple[int, ...]:
        """The teams that different policies hold. Where all seats cooperate, each is its own."""
        return self.teams if self.sides > 1 else tuple(range(self.seats))

    @property
    def tables_for_agents(self) -> int:
        """As many as its default learner trains on: networks may want more than the game does."""
        return self.tuned.get(self.learner, {}).get("train.tables") or self.tables

    @property
    def threads_for_agents(self) -> int:
        """Torch's, as its default learner has them. 0 is torch's own choice."""
        return self.tuned.get(self.learner, {}).get("train.threads", 0)

    @property
    def names_actions(self) -> bool:
        return any(name != str(number) for number, name in enumerate(self.actions))

    def numbered(self, action: int) -> str:
        """`2 (raise)`, or `2` where actions have no names."""
        name = self.actions[action] if 0 <= action < len(self.actions) else "no such action"
        return name if name == str(action) else f"{action} ({name})"

    def stored(self) -> dict[str, Any]:
        """What a file says about its game."""
        stored = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        if not self.listed:
            del stored["most_legal"]
        return stored if self.names_actions else stored | {"actions": len(self.actions)}

    def definition(self) -> list[Any]:
        """For a fingerprint. Tuning is left out, and so is any field that a later release adds."""
        return [getattr(self, name) for name in _DEFINING]

    @classmethod
    def from_stored(cls, stored: Any) -> "GameSpec":
        for key in stored.keys() - {each.name for each in fields(cls) if each.compare}:
            raise ArenaError(f"A stored game has no {key!r:.60}.")
        return cls(**stored)

    def fits(self, other: "GameSpec") -> bool:
        shared = "layout", "obs_shape", "obs_fields", "actions", "action_bounds", "listed"
        return all(getattr(self, name) == getattr(other, name) for name in shared)

    def check_fits(self, trained_on: "GameSpec", agent: str) -> None:
        """Refuse an agent whose observations or actions mean something else in this game."""
        if not self.fits(trained_on):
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

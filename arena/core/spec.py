"""What a game looks like from outside."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache
from typing import TYPE_CHECKING, Any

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
    "move_inputs": lambda places: None if places is None else np.asarray(places),
}


def check_size(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise ArenaError(f"A game has at most {LIMITS[what]:,} {what}, and this one has more.")


@dataclass(frozen=True, kw_only=True, repr=False)
class GameSpec:
    """All that an environment, a learner or an agent file needs to know about a game.

    Args:
        name: For a game made by name, the canonical name: `leduc(players=2)`.
        seats: The number of players.
        actions: The name of each action, by its number; or how many there are.
        obs_shape: Of one observation.
        payoff_range: Bounds on one seat's payoff for a whole game.
        obs_dtype: For fractions or negative numbers, `"float32"`.
        most_legal: Where legal actions are listed, and not masked: the most of one decision.
        move_features: With that, or with `move_inputs`: a bool array `[actions, features]`, by
            which a network tells the moves apart.
        move_inputs: For `agent.move_inputs`: whole numbers `[actions, inputs]`. They are the places
            in `obs.flat` that say something about each action, or -1.
        obs_shows_seat: If not, networks get the seat as a further input.
        seats_alike: The observation is all that any seat needs, so networks never get the seat.
        observation: A few words on what it holds, for `arena games`.
        teams: The side of each seat, counted from 0: `(0, 1, 0, 1)`. By default each plays for
            itself.
        payoff_unit: What payoffs count.
        big_blind: If given, tournaments also show big blinds per 100 hands.
        open_moves: Whether all seats see each move. If not, `arena play` does not tell a person
            the others' moves.
        perfect_information: Whether every seat sees the whole table. A compiled game can then be
            searched.
        symmetries: A board's mirror images, for `alphazero`: pairs `(cells, moves)`. The image of
            an observation is `obs.flat[cells]`, and that of a mask is `legal[moves]`.
        solved: With one seat: the mean score at which the game counts as solved.
        zero_sum: Whether the payoffs always sum to 0.
        competitive: One side wins what the other loses, though the payoffs do not sum to 0.
        relative: Only a side's lead over the mean of the others counts, as in a match of hearts.
            Training and search then seek that lead.
        rules_version: Raise it if agents of the earlier rules should play with a note.
        layout: Games with the same layout, shapes and actions can use each other's agents. By
            default it is the name without options.
        replayable: Whether a deal goes the same way again under the same actions. If not, a run
            resumes with fresh games.
        tables: The default number. With 0 it is 1,024, or 128 for a game in Python.
        games_a_second: A guess at the speed of training, which sizes default budgets, evaluations
            and tournaments. With 0 it is 100,000, or 2,000 for a game in Python. A run lowers it
            for a long game.
        learner: The default one for self-play. If it is empty, a run chooses.
        tuned: By learner, default settings and a budget in `games` or `steps`, which win over those
            that a run chooses: `{"dqn": {"games": 500_000, "agent.hidden": [32]}}`.

    Example:
        >>> spec = arena.GameSpec(
        ...     name="coin", seats=1, actions=2, obs_shape=(1,), payoff_range=(0, 1)
        ... )
    """

    name: str
    seats: int
    actions: tuple[str, ...]
    obs_shape: tuple[int, ...]
    payoff_range: tuple[float, float]
    obs_dtype: str = "uint8"
    obs_fields: tuple[ObsField, ...] = ()
    """Where an observation is a dict: its arrays. `obs_shape` is then that of their bytes."""
    pixels: bool = False
    """Whether the bytes of its images run up to 255."""
    action_bounds: tuple[tuple[float, float], ...] = ()
    """Where actions are continuous: the least and the most of each number."""
    most_legal: int = 0
    move_features: Any = field(default=None, compare=False, repr=False)
    move_inputs: Any = field(default=None, compare=False, repr=False)
    shaped: bool = False
    """Whether learners get other rewards than the game's own score."""
    obs_shows_seat: bool = True
    seats_alike: bool = False
    observation: str = field(default="", compare=False)
    teams: tuple[int, ...] = ()
    payoff_unit: str = "points"
    big_blind: int = field(default=0, compare=False)
    sized: bool = field(default=False, compare=False)
    """Whether its moves have sizes, so that `step` takes exact amounts."""
    open_moves: bool = field(default=False, compare=False)
    perfect_information: bool = field(default=False, compare=False)
    symmetries: Any = field(default=(), compare=False, repr=False)
    solved: float | None = field(default=None, compare=False)
    zero_sum: bool = True
    competitive: bool = field(default=False, compare=False)
    relative: bool = field(default=False, compare=False)
    rules_version: int = 1
    layout: str = ""
    replayable: bool = True
    tables: int = 0
    games_a_second: float = field(default=0, compare=False)
    steps_a_second: float = field(default=20_000, compare=False)
    """As `games_a_second`, in moves."""
    learner: str = ""
    tuned: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, compare=False, repr=False)
    profile: Any = field(default=None, compare=False, repr=False)
    """A `GameProfile`, from which all else that `learner` and `tuned` leave open is chosen."""
    adapt_policy: Any = field(default=None, compare=False, repr=False)
    """Given a policy and this spec, it wraps another layout's in a `LayoutAdapter`, if it can."""

    if TYPE_CHECKING:  # which takes the looser forms that `__post_init__` tidies

        def __init__(
            self,
            *,
            name: str,
            seats: int,
            actions: int | Sequence[str],
            obs_shape: int | Sequence[int],
            payoff_range: tuple[float, float],
            **optional: Any,
        ) -> None: ...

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
        if self.listed or self.move_features is not None or self.move_inputs is not None:
            self._check_moves()
        object.__setattr__(self, "symmetries", self._checked_symmetries())
        if min(self.tables, self.games_a_second) < 0:
            raise ArenaError(f"The tables and games_a_second of {self.name} cannot be negative.")

    def __repr__(self) -> str:
        sizes = f"{self.seats} seats, {len(self.actions):,} actions, obs_shape {self.obs_shape}"
        return f"<GameSpec: {self.name}, {sizes}>"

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

    def _check_moves(self) -> None:
        features, count = np.asarray(self.move_features), len(self.actions)
        has_inputs = self.move_inputs is not None
        can_list = 1 < self.most_legal <= count <= MAX_LISTED and not self.continuous
        if (self.listed or not has_inputs) and not can_list:
            raise ArenaError(
                f"With listed actions, {self.name} needs a most_legal from 2 to its number of "
                f"actions, and at most {MAX_LISTED:,} of those."
            )
        described = features.dtype == bool and features.ndim == 2 and features.size
        is_needed = has_inputs or self.move_features is not None
        if is_needed and not (described and len(features) == count):
            raise ArenaError(f"The move_features of {self.name} must be bool [actions, features].")
        if has_inputs:
            object.__setattr__(self, "move_inputs", self._checked_move_inputs())

    def _checked_move_inputs(self) -> np.ndarray:
        places, size = self.move_inputs, math.prod(self.obs_shape)
        if self.continuous or self.obs_fields or len(self.actions) > MAX_LISTED:
            raise ArenaError(
                f"With move_inputs, {self.name} must observe one array, and have at most "
                f"{MAX_LISTED:,} discrete actions."
            )
        fits = places.dtype.kind in "iu" and places.ndim == 2 and len(places) == len(self.actions)
        if fits and places.size and -1 <= places.min() <= places.max() < size:
            return np.ascontiguousarray(places, np.min_scalar_type(-1 - max(int(places.max()), 0)))
        raise ArenaError(
            f"The move_inputs of {self.name} must be whole numbers [actions, inputs], from -1 to "
            f"{size - 1:,}."
        )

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
        """Observations as a step shows them: a dict of arrays, if the game has one.

        Args:
            obs: As trajectories hold them.
        """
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

    def counted(self, payoffs: np.ndarray) -> np.ndarray:
        """Each seat's lead, if the game is `relative`; and else the payoffs as they are.

        Args:
            payoffs: With the seats on the last axis.
        """
        if not self.relative or self.sides == 1:
            return payoffs
        rivals = np.not_equal.outer(self.teams, self.teams)
        return payoffs - payoffs @ (rivals / rivals.sum(axis=0)).astype(payoffs.dtype)

    @property
    def tables_for_agents(self) -> int:
        """As many as its default learner trains on: networks may want more than the game does."""
        return self.tuned.get(self.learner, {}).get("train.tables") or self.tables

    @property
    def threads_for_agents(self) -> int:
        """Torch's, as its default learner has them."""
        return self.tuned.get(self.learner, {}).get("train.threads", 1)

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

"""Policies say how to play. Actors do the playing, and hold whatever lasts one game."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, cast

import numpy as np

from arena.core.errors import ArenaError
from arena.core.ragged import Ragged, action_at, is_listed, narrowed
from arena.core.sampling import check_probabilities, sample
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed


class TableAccess(Protocol):
    """What an actor may ask about the tables at which it is to act."""

    spec: GameSpec

    def native(self, tables: np.ndarray) -> list[Any]:
        """As their own library holds them, for that library's bots."""

    def observe_all(self, tables: np.ndarray) -> np.ndarray:
        """[tables, seats, *obs_shape], for a critic."""

    def model(self) -> Any:
        """The game's `Model`, for search."""

    def sample_states(self, tables: np.ndarray, count: int, seeds: np.ndarray | None) -> np.ndarray:
        """[tables, count]. See `Turn.sample_states`."""


@dataclass(frozen=True, slots=True)
class Turn:
    """The decisions that one actor faces in one step, a row for each."""

    tables: TableAccess
    obs: np.ndarray
    """One array, as `GameSpec.pack` gives it."""
    legal: np.ndarray
    """A mask, or slots. It is all true where actions are continuous."""
    player: np.ndarray
    table: np.ndarray
    game: np.ndarray
    first: np.ndarray
    """bool: this is the seat's first decision of its game."""

    def sample_states(self, count: int = 1, seeds: np.ndarray | None = None) -> np.ndarray:
        """[rows, count]: states of the game's model that fit all that the seat to act knows.

        Everything else is drawn afresh: from `seeds`, one for each row, or by the tables.
        """
        return self.tables.sample_states(self.table, count, seeds)


@dataclass(frozen=True, slots=True)
class Moves:
    """An actor's answer to a `Turn`."""

    action: np.ndarray
    probability: np.ndarray
    """The probability with which each action was chosen."""
    columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Whatever else the actor's learner wants in its trajectories."""
    amount: np.ndarray | None = None
    """Where moves have sizes: a `Collector` plays one that is not 0 in place of the action."""
    probabilities: np.ndarray | None = None
    """Of all moves, from a search that draws its own. An estimator takes out that luck."""

    @classmethod
    def continuous(cls, action: np.ndarray, **columns: np.ndarray) -> "Moves":
        """Continuous actions, [rows, numbers]. They have no probability, and 1 stands in."""
        return cls(action, np.ones(len(action), np.float32), columns)

    @classmethod
    def drawn(
        cls,
        probabilities: np.ndarray,
        legal: np.ndarray,
        rng: np.random.Generator,
        **columns: np.ndarray,
    ) -> "Moves":
        column = sample(probabilities, rng)
        starts = np.arange(0, probabilities.size, probabilities.shape[1])
        return cls(action_at(legal, column), probabilities.take(starts + column), columns)


class Actor(Protocol):
    def act(self, turn: Turn, rng: np.random.Generator) -> Moves: ...

    def state(self) -> dict[str, Any]: ...

    def restore(self, state: dict[str, Any]) -> None: ...


class Policy:
    """A way to play. A subclass needs only `probabilities`; or `actions`, for continuous ones."""

    name: str = "policy"
    spec: GameSpec | None = None
    """The game that it was made for, unless it can play any."""
    costly: bool = False
    """It takes long over a move, so nothing plays it unasked."""
    searches: bool = False
    """It is one of arena's searches, which play from the table, or a `LayoutAdapter` around one."""
    has_levels: bool = False
    """It is a search that can play more weakly for a person."""
    guide: "Policy | None" = None
    """Of a search."""
    slowdown: float = 500
    """If it is costly: a guess at how many times longer it makes a game."""
    recipe: str | None = None
    """For one of arena's own bots: all that fixes its play in a given game."""

    @property
    def game(self) -> str | None:
        """The canonical name of that game."""
        return self.spec.name if self.spec else None

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        """The probability of each action, shaped like `legal` and 0 where that is false.

        Where `legal` is a `Ragged`, there is one for each of its `ids`.
        """
        raise ArenaError(
            f"{self.name} gives no probabilities. Where actions are continuous, ask for its "
            "actions(obs); any other policy must define probabilities(obs, legal, player)."
        )

    def actions(self, obs: np.ndarray) -> np.ndarray:
        """Continuous ones, [rows, numbers]: those that it plays, before any noise."""
        raise ArenaError(f"{self.name} cannot play continuous actions: it has no actions(obs).")

    def act_continuous(self, turn: Turn, rng: np.random.Generator) -> Moves:
        """Its moves where actions are continuous."""
        spec = turn.tables.spec
        action = np.asarray(self.actions(spec.unpack(turn.obs)), np.float32)
        if action.shape != turn.legal.shape:
            raise ArenaError(
                f"{self.name} gave actions of shape {action.shape}, not {turn.legal.shape}."
            )
        return Moves.continuous(action)

    def actor(self, tables: int, seats: int) -> Actor:
        return Sampler(self)

    def weigh(self, turn: Turn, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of a search: each move's probability, and its value or NaN. Both are like `legal`."""
        raise NotImplementedError

    def was_trained_for(self, spec: GameSpec) -> bool:
        """Of a game that it fits, and that is not its own."""
        return False

    @property
    def has_plain_actor(self) -> bool:
        """Whether `probabilities` is all there is to its play."""
        return type(self).actor is Policy.actor

    def without_search(self) -> "Policy":
        """Of an agent that searches, its bare network. Any other policy is itself."""
        return self

    def definition(self) -> Any:
        """Of one of arena's own, for a fingerprint: all that fixes its play, or None."""
        return self.recipe and (self.recipe, self.spec)


class LayoutAdapter(Policy):
    """A policy in a game with the same rules and another layout. A subclass translates."""

    spec: GameSpec

    def __init__(self, policy: Policy, spec: GameSpec) -> None:
        self.policy, self.name, self.spec, self.costly = policy, policy.name, spec, policy.costly
        self.searches, self.has_levels = policy.searches, policy.has_levels
        self.slowdown = policy.slowdown

    def translated(self, turn: Turn) -> Turn:
        """As its policy's own game would ask. Both games number their actions alike."""
        raise NotImplementedError

    def actor(self, tables: int, seats: int) -> Actor:
        return _TranslatingActor(self, self.policy.actor(tables, seats))

    def weigh(self, turn: Turn, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.policy.weigh(self.translated(turn), seeds)


class _TranslatingActor:
    def __init__(self, adapter: LayoutAdapter, actor: Actor) -> None:
        self._adapter, self._actor = adapter, actor
        self.state, self.restore = actor.state, actor.restore

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        return self._actor.act(self._adapter.translated(turn), rng)


def unwrap_policy(policy: Policy) -> Policy:
    """The policy inside a `LayoutAdapter`, which is what a file stores; or else `policy`."""
    return policy.policy if isinstance(policy, LayoutAdapter) else policy


class Sampler(Checkpointed):
    """The actor of a policy that needs to remember nothing."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        spec = turn.tables.spec
        if spec.continuous:
            return self._policy.act_continuous(turn, rng)
        legal = narrowed(turn.legal)
        return Moves.drawn(ask(self._policy, spec.unpack(turn.obs), legal, turn.player), legal, rng)


def ask(
    policy: Policy, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None
) -> np.ndarray:
    """A policy's probabilities, checked. They are shaped like the mask, or like the slots."""
    probabilities = ask_unchecked(policy, obs, legal, player)
    check_probabilities(probabilities, legal, policy.name)
    return probabilities


def ask_unchecked(
    policy: Policy, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None
) -> np.ndarray:
    shown: Any = Ragged.of(legal) if is_listed(legal) else legal
    probabilities = np.asarray(policy.probabilities(obs, shown, player))
    if shown is legal:
        return probabilities
    if probabilities.shape != shown.ids.shape:
        raise ArenaError(
            f"{policy.name} gave probabilities of shape {probabilities.shape}. The legal "
            f"actions are listed, so it must give one for each of legal.ids: {shown.ids.shape}."
        )
    return shown.spread(probabilities, legal.shape[1])


def check_seatable(policy: object, spec: GameSpec | None) -> Policy:
    """`policy` itself, if it is one and can play this game; or a `LayoutAdapter` around it."""
    if not isinstance(policy, Policy):
        raise ArenaError(
            f"{policy!r:.60} is not a policy. Use arena.load(...), a learner's .explorer or "
            ".snapshot(), a run's .policy, or a subclass of arena.Policy."
        )
    if spec and isinstance(policy, LayoutAdapter) and not spec.fits(policy.spec):
        policy = policy.policy
    if spec and spec.adapt_policy and policy.spec:
        policy = cast(Policy, spec.adapt_policy(policy, spec))
    if spec and policy.spec and not (spec.fits(policy.spec) and policy.was_trained_for(spec)):
        spec.check_fits(policy.spec, policy.name)
    return policy


def slowed_by(policies: Iterable[Policy], spec: GameSpec) -> GameSpec:
    """The spec with a guess at the game's speed that allows for these players."""
    slowdown = max((policy.slowdown for policy in policies if policy.costly), default=0)
    return replace(spec, games_a_second=spec.games_a_second / slowdown) if slowdown else spec


def rescale_actions(spec: GameSpec, unit: np.ndarray) -> np.ndarray:
    """Continuous actions from numbers on a scale on which the bounds are -1 and 1."""
    low, high = np.array(spec.action_bounds, np.float32).T
    return np.clip(low + (unit.astype(np.float32) + 1) * ((high - low) / 2), low, high)

"""Policies say how to play. Actors do the playing, and hold whatever lasts one game."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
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
    """One array. Where observations are dicts, `GameSpec.unpack` gives those."""
    legal: np.ndarray
    """A mask, which is all true where actions are continuous. Where they are listed, each row has
    their numbers plus 1, and then zeros."""
    player: np.ndarray
    """The seat to act."""
    table: np.ndarray
    """The table's number."""
    game: np.ndarray
    """The game's number."""
    first: np.ndarray
    """bool: this is the seat's first decision of its game."""
    previous: np.ndarray | None = None
    """Where a game is retold to an actor with memory: the seat's move before this decision. It
    counts in place of the one that the actor chose."""

    def only(self, rows: np.ndarray) -> "Turn":
        """With just these of its rows, for an actor that passes them on to another."""
        columns = self.obs, self.legal, self.player, self.table, self.game, self.first
        previous = None if self.previous is None else self.previous[rows]
        obs, legal, player, table, game, first = (each.take(rows, axis=0) for each in columns)
        return Turn(self.tables, obs, legal, player, table, game, first, previous)

    def sample_states(self, count: int = 1, seeds: np.ndarray | None = None) -> np.ndarray:
        """`[rows, count]`: states of the game's model that fit all that the seat to act knows.

        Args:
            count: For each row. All that the seat does not know is drawn afresh for each.
            seeds: One for each row. By default the tables draw them.

        Example:
            >>> def act(self, turn, rng):
            ...     worlds = turn.sample_states(16)
            ...     obs, legal, player = turn.tables.model().show(worlds.ravel())
        """
        return self.tables.sample_states(self.table, count, seeds)


@dataclass(frozen=True, slots=True)
class Moves:
    """An actor's answer to a `Turn`, with a row for each of its decisions.

    Args:
        action: The actions' numbers.
        probability: With which each was chosen.
        columns: Whatever else the actor's learner wants in its trajectories, by name.
        amount: In hold'em: one that is not 0 is played in place of the action.
        probabilities: Of all moves, shaped like `turn.legal`. An actor with memory gives them for
            `ask` and for exact figures.

    Example:
        >>> moves = arena.Moves(np.array([0, 1]), np.array([1.0, 0.5]))
    """

    action: np.ndarray
    probability: np.ndarray
    columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    amount: np.ndarray | None = None
    probabilities: np.ndarray | None = None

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
        """Moves that are drawn by their probabilities.

        Args:
            probabilities: Shaped like `legal`.
            legal: The turn's.
            rng: As the actor was given it.
            columns: To be recorded with them.
        """
        column = sample(probabilities, rng)
        starts = np.arange(0, probabilities.size, probabilities.shape[1])
        chance = probabilities.take(starts + column)
        return cls(action_at(legal, column), chance, columns, probabilities=probabilities)


class Actor(Protocol):
    """Plays for a policy. One with memory clears a seat's where `turn.first` is true.

    Example:
        >>> class Repeater(arena.Policy):
        ...     has_memory = True
        ...
        ...     def actor(self, tables, seats):
        ...         return RepeatingActor(np.zeros((tables, seats), int))
        >>> class RepeatingActor:
        ...     def __init__(self, last):
        ...         self.last = last
        ...
        ...     def act(self, turn, rng):
        ...         place = turn.table, turn.player
        ...         last = self.last[place] if turn.previous is None else turn.previous
        ...         chances = np.where(turn.first[:, None], 0.5, np.eye(2)[last])
        ...         moves = arena.Moves.drawn(chances, turn.legal, rng)
        ...         self.last[place] = moves.action
        ...         return moves
        ...
        ...     def state(self):
        ...         return {"last": self.last}
        ...
        ...     def restore(self, state):
        ...         self.last = state["last"]
        >>> arena.ask("kuhn", Repeater(), "K", history="check, bet").moves[0].probability
        1.0
    """

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        """Choose a legal move for each of its decisions.

        Args:
            turn: Those decisions.
            rng: For all of its random choices.
        """

    def state(self) -> dict[str, Any]:
        """What a checkpoint must hold of it: arrays and numbers, by name."""

    def restore(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint.

        Args:
            state: What `state()` returned.
        """


class Policy:
    """A way to play. A subclass needs only `probabilities`; or `actions`, for continuous ones.

    Attributes:
        name: What tournaments call it.
        has_memory: A subclass whose `actor` remembers earlier decisions sets this to True.

    Example:
        >>> class Caller(arena.Policy):
        ...     name = "caller"
        ...
        ...     def probabilities(self, obs, legal, player=None):
        ...         return np.broadcast_to([0.0, 1.0, 0.0], legal.shape)
        >>> result = arena.evaluate("leduc", [Caller(), "rule"], games=100)
    """

    name: str = "policy"
    spec: GameSpec | None = None
    """The game that it was made for, unless it can play any."""
    costly: bool = False
    """It takes long over a move, so nothing plays it unasked."""
    searches: bool = False
    """It is one of arena's searches, which play from the table, or a `LayoutAdapter` around one."""
    has_levels: bool = False
    """It is a search that can play more weakly for a person."""
    has_memory: bool = False
    """Its actor remembers a seat's earlier decisions, so one observation has no probabilities."""
    reads_native: bool = False
    """Its actor reads another library's own state, so one observation has no probabilities."""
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

        Args:
            obs: One observation, or a batch.
            legal: A mask for each; or a `Ragged`, for whose `ids` the result has one number each.
            player: The seat to act in each. Needed only where an observation does not show it.

        Example:
            >>> step = arena.make("leduc", tables=1).reset()
            >>> arena.load("random").probabilities(step.obs, step.legal).tolist()
            [[0.0, 0.5, 0.5]]
        """
        self._check_memoryless()
        raise ArenaError(
            f"{self.name} gives no probabilities. Where actions are continuous, ask for its "
            "actions(obs); any other policy must define probabilities(obs, legal, player)."
        )

    def actions(self, obs: np.ndarray) -> np.ndarray:
        """Continuous actions, `[rows, numbers]`: those that it plays, before any noise.

        Args:
            obs: One observation, or a batch.

        Example:
            >>> env = arena.make("gym:Pendulum-v1", tables=4)
            >>> arena.learner("ppo", env.spec).snapshot().actions(env.reset().obs).shape
            (4, 1)
        """
        self._check_memoryless()
        raise ArenaError(f"{self.name} cannot play continuous actions: it has no actions(obs).")

    def save(self, path: str | Path) -> None:
        """Write a trained policy to an agent file.

        Args:
            path: Such as `"agent.safetensors"`.

        Example:
            >>> arena.load("pretrained", "kuhn").save("copy.safetensors")
        """
        raise ArenaError(
            f"{self.name} is code, which an agent file cannot hold. Register it as a policy, or "
            "make it a TorchPolicy."
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.name}{f', for {self.game}' * bool(self.game)}>"

    def _check_memoryless(self) -> None:
        if self.has_memory:
            raise ArenaError(
                f"{self.name} has memory, so its choice depends on the whole game so far, and not "
                "on one observation. Let it play whole games, or use arena.table or arena.ask."
            )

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
        """What plays for it at some tables, and holds whatever it must keep during a game.

        By default that draws from `probabilities`.

        Args:
            tables: Their number. A `Turn` says at which of them it is to act.
            seats: At each table. It may hold several.
        """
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
        self.slowdown, self.has_memory = policy.slowdown, policy.has_memory

    def translated(self, turn: Turn) -> Turn:
        """As its policy's own game would ask. Both games number their actions alike."""
        raise NotImplementedError

    def own_decisions(self, turn: Turn) -> Any:
        """If it `reads_native`: a turn's one seat's `Decisions` so far, in the other layout."""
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
        moves = self._actor.act(own := self._adapter.translated(turn), rng)
        if moves.probabilities is None or is_listed(turn.legal) or not is_listed(own.legal):
            return moves
        by_action = np.zeros(turn.legal.shape, moves.probabilities.dtype)
        by_action[turn.legal] = moves.probabilities[narrowed(own.legal) > 0]
        return replace(moves, probabilities=by_action)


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

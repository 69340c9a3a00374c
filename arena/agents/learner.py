"""The learner contract: all that training may ask of a learner.

A learner never steps a game. It derives from one of the five kinds below, and each kind names the
runner that feeds it. A user's class derives from `Learner`, from a built-in learner or from
nothing, and gets these members from `PluginLearner`.
"""

import copy
import inspect
from abc import ABCMeta, abstractmethod
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from arena.agents.attribute_state import ORIGINALS, originals, restore_attributes, state_of
from arena.agents.networks.architecture import Architecture
from arena.core.code.bytecode import is_arenas
from arena.core.errors import ArenaError
from arena.core.policy import Policy
from arena.core.settings import Settings
from arena.core.spec import GameSpec
from arena.core.system.threads import ONE_THREAD, Threads
from arena.envs.trajectories import Trajectories

if TYPE_CHECKING:
    from arena.games.engines.compiled.game import CompiledGame
    from arena.games.tree import Tree
    from arena.games.world_model import WorldModel


class _NotingOriginals(ABCMeta):
    """For the default `state`, which must know what a learner's constructor makes."""

    if not TYPE_CHECKING:  # where it would hide each constructor's signature

        def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
            learner = super().__call__(*arguments, **keywords)
            if not any(map(_has_own_state, cls.__mro__)):
                vars(learner)[ORIGINALS] = originals(learner)
            return learner

        @property
        def __signature__(cls) -> inspect.Signature:
            return inspect.signature(partial(cls.__init__, None))


def _has_own_state(kind: type) -> bool:
    """Whether it is one of arena's classes whose `state` is not the default."""
    return is_arenas(kind) and kind is not Learner and "state" in vars(kind)


class Learner(metaclass=_NotingOriginals):
    """The base of all learners. Subclass it for a method of your own, and register that.

    A subclass makes its `explorer`, which is the policy that plays while it learns, and defines
    `learn(rows, progress=None)`, which gets that policy's `Trajectories` and returns its losses by
    name. Its settings are the fields of its `Config`. With `whole_games = True`, all rows of a
    game come in one batch. A run saves and restores its attributes.

    Args:
        spec: Of the game. It is kept as `self.spec`.
        config: An instance of `Config`. It is kept as `self.config`.
        seed: For its own random generators. A run seeds the global ones.
        device: Where its networks should be, such as `"cpu"`. It is kept as `self.device`.

    Example:
        >>> class Reinforce(arena.Learner):
        ...     whole_games = True
        ...
        ...     def __init__(self, spec, config, seed, device):
        ...         super().__init__(spec, config, seed, device)
        ...         self.net = torch.nn.Linear(spec.obs_shape[0], len(spec.actions))
        ...         self.optimiser = torch.optim.Adam(self.net.parameters(), 0.01)
        ...         self.explorer = arena.TorchPolicy(self.net, spec)
        ...
        ...     def learn(self, rows, progress=None):
        ...         policy = torch.distributions.Categorical(logits=self.explorer.outputs(rows))
        ...         log_prob = policy.log_prob(torch.tensor(rows.action))
        ...         self.optimiser.zero_grad()
        ...         (-log_prob * torch.tensor(rows.returns())).mean().backward()
        ...         self.optimiser.step()
        ...         return {"entropy": policy.entropy().mean().item()}
        >>> arena.register("learner", "reinforce", Reinforce)
        >>> run = arena.train("kuhn", "reinforce", opponent="rule", games=2000, progress=False)
    """

    name: ClassVar[str] = "The learner"
    """For messages and presets. A subclass inherits it, so runs go by `registry.name_of`."""
    Config: ClassVar[type[Any]] = Settings
    """A subclass of `Settings`, whose fields are the `agent.*` settings."""
    runner: ClassVar[str]
    """What feeds it: "rollout", "evolution", "tree", "traversal" or "planning"."""
    plays_games: ClassVar[bool] = True
    """If not, it reads a game's tree, rules or world model."""
    needs: ClassVar[tuple[str, ...]] = ("discrete",)
    """What a game must have, as keys of `registry.NEEDS`."""
    needs_opponents: ClassVar[bool] = False
    """It computes an exact response to frozen opponents, and so cannot play itself."""
    is_policy_gradient: ClassVar[bool] = False
    """Where one is a game's default learner, it also trains that game's exploiters."""
    has_network: ClassVar[bool] = True
    """Without one it runs on the CPU only."""
    can_shard: ClassVar[bool] = False
    """Whether a run can have several shards: see `core/shards.py`."""
    repeatable_shards_pay: bool = True
    """If not, only a budget in time gets several by default."""
    usual_games: int | None = None
    """The default budget of a run or a response. With None, the game's speed decides."""
    usual_iterations: ClassVar[int | None] = None
    """The default number of PSRO iterations. With None, PSRO decides."""
    cap_settings: ClassVar[tuple[str, ...]] = ()
    """The settings that `lift_caps` changes, which may therefore differ from a checkpoint's."""
    is_plugin: ClassVar[bool] = False
    """Whether it is a user's code, which may draw from the global random generators."""

    spec: GameSpec
    config: Any
    """An instance of `Config`."""

    def __init__(self, spec: GameSpec, config: Any, seed: int, device: str) -> None:
        if device != "cpu" and not self.has_network:
            raise ArenaError(
                f"{self.name} has no network, and runs on the CPU only. Leave out the device."
            )
        self.spec, self.config, self.device = spec, config, device

    if TYPE_CHECKING:  # as a `TrajectoryLearner` has them
        explorer: Any
        whole_games: bool

        def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]: ...

    def snapshot(self) -> Policy:
        """The policy to evaluate and save, which later learning leaves alone.

        By default it is a copy of the explorer. That of a `TorchPolicy` does not explore.
        """
        explorer = self.explorer
        return explorer.frozen() if hasattr(explorer, "frozen") else copy.deepcopy(explorer)

    def state(self) -> dict[str, Any]:
        """All that it needs to resume. It may share the learner's memory.

        By default that is each attribute. Optimisers, random generators, policies and objects of
        your own classes must be made in `__init__`. Modules, tensors, arrays and trajectories may
        be made at any time.
        """
        return state_of(self)

    def restore(self, state: dict[str, Any]) -> None:
        """Resume from an earlier state.

        Args:
            state: What `state()` returned.

        Example:
            >>> learner = arena.learner("ppo", arena.make("kuhn").spec)
            >>> learner.restore(learner.state())
        """
        restore_attributes(self, state, self.device)

    @staticmethod
    def response_defaults(games: int) -> dict[str, Any]:
        """Default settings for training a response to fixed opponents in so many games."""
        return {}

    def start_from(self, parent: Policy, sigma: float, rng: np.random.Generator) -> None:
        """Warm-start from an earlier snapshot, with noise of the size `sigma` on its weights."""
        raise ArenaError(f"{self.name} cannot start from a parent. Leave it out.")

    @property
    def can_warm_start(self) -> bool:
        """Whether its class defines `start_from`."""
        return type(self).start_from is not Learner.start_from

    def lift_caps(self) -> None:
        """The run gets a further budget, which no cap in `config` should cut short."""

    def final_notice(self) -> str:
        """A warning for the user about the agent of a finished run, or nothing."""
        return ""

    @property
    def architecture(self) -> Architecture | None:
        """The settings of its networks, if they are arena's."""
        return self.config if isinstance(self.config, Architecture) else None

    @property
    def unwrapped(self) -> Any:
        """The user's own object behind a `PluginLearner`, and otherwise this learner."""
        return self


class Explorer(Policy):
    """A policy that plays while its learner learns."""

    exploration: float | None = None
    """Its share of uniformly random actions, or the size of its noise."""
    temperature: float | None = None
    """Of its softmax."""


class TrajectoryLearner(Learner):
    """Learns from the decisions that its explorer makes."""

    runner = "rollout"
    explorer: Explorer
    """The policy that plays while it learns."""
    searches: ClassVar[bool] = False
    """Whether its explorer needs the game's model."""
    whole_games: bool = False
    """Whether `learn` must get all rows of a game in one batch."""
    usual_rollout: ClassVar[int] = 1
    """The default `train.rollout`: the steps of all tables between two calls of `learn`."""
    min_games_per_table: ClassVar[int] = 256
    """By default a run opens so few tables that each plays at least this many games."""

    @abstractmethod
    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        """Learn from new rows, and report the losses. Schedules follow `progress`, from 0 to 1."""

    def exploration_metrics(self) -> dict[str, float]:
        """How much the explorer explores at present, as columns of the run's metrics."""
        return exploration_metrics(self.explorer.exploration, self.explorer.temperature)


class _NoTrajectoriesError(ArenaError, AttributeError):
    pass


class _TakesNoTrajectories(Learner):
    """Explains itself when a user's own loop asks for `learn` or `explorer`."""

    if not TYPE_CHECKING:  # where it would allow any attribute

        def __getattr__(self, member: str) -> Any:
            if member in ("learn", "explorer"):
                oracle = " or arena.Oracle" * (self.runner != "traversal")
                raise _NoTrajectoriesError(
                    f"{self.name} has no {member}, because it takes no trajectories. Use it in "
                    f"arena.train{oracle}, or choose a learner such as dqn."
                )
            return object.__getattribute__(self, member)


class EvolutionLearner(_TakesNoTrajectories):
    """Proposes candidate policies, and learns from their payoffs over whole games."""

    runner = "evolution"
    explorer: Policy
    """Plays the other seats in self-play."""
    trials: tuple[int, int]
    """The games for each candidate, and the candidates in each proposed policy."""

    @abstractmethod
    def propose(self) -> list[Policy]:
        """They all play the same deals. A game's number, modulo the candidates, picks one."""

    @abstractmethod
    def learn_payoffs(self, payoffs: np.ndarray, progress: float) -> dict[str, float]:
        """`payoffs` are means, [proposed policies, candidates]. Reports the losses."""


class TreeLearner(_TakesNoTrajectories):
    """Solves a small game on its whole tree."""

    runner = "tree"
    plays_games = False
    usual_games: int
    usual_iterations = 200
    ready: bool = False
    """Whether it has been given its tree."""
    tree: "Tree"
    current: np.ndarray
    """[states, actions]: how it plays in the next iteration."""

    @abstractmethod
    def set_tree(self, tree: "Tree") -> None:
        """Start afresh on this tree."""

    @abstractmethod
    def update(self, seat: int, earned: np.ndarray) -> None:
        """One iteration for one seat, given `Tree.earned` against the others."""


class Iteration(NamedTuple):
    deals: int
    moves: int
    losses: dict[str, float]


class TraversalLearner(_TakesNoTrajectories):
    """Learns in self-play from deals of a compiled game, in which it tries several moves."""

    runner = "traversal"
    plays_games = False
    ready: bool = False
    """Whether it has been given its game."""

    @abstractmethod
    def set_game(self, game: "CompiledGame", shards: int = 1) -> None:
        """Before the first iteration."""

    @abstractmethod
    def iterate(
        self, progress: float, threads: Threads = ONE_THREAD, repeatable: bool = True
    ) -> Iteration:
        """Only if it need not be `repeatable` may the `threads` change its result."""


class PlanningLearner(_TakesNoTrajectories):
    """Solves a one-player game on its world model."""

    runner = "planning"
    plays_games = False
    usual_games: int
    ready: bool = False
    """Whether it has been given its model."""

    @property
    @abstractmethod
    def model(self) -> "WorldModel":
        """The one that it was given."""

    @property
    @abstractmethod
    def policy(self) -> np.ndarray:
        """[states, actions]: its probabilities so far."""

    @property
    @abstractmethod
    def finished(self) -> bool:
        """Whether it has converged, or reached its cap on iterations."""

    @abstractmethod
    def set_model(self, model: "WorldModel") -> None:
        """Start afresh on this model."""

    @abstractmethod
    def iterate(self) -> dict[str, float]:
        """One iteration. Reports the losses."""

    def settle(self, model: "WorldModel") -> Self:
        """Start afresh on this model, and iterate until it has finished."""
        self.set_model(model)
        while not self.finished:
            self.iterate()
        return self


def exploration_metrics(exploration: object, temperature: object) -> dict[str, float]:
    """Those that are numbers. A temperature of 0 or 1 says nothing, and is left out."""
    metrics = {"exploration": exploration} if isinstance(exploration, float) else {}
    if isinstance(temperature, float) and temperature not in (0, 1):
        metrics["temperature"] = temperature
    return metrics

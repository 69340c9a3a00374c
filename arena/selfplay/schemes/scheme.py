"""The base of the schemes, which decide who plays whom over a run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import Any, ClassVar, NamedTuple, TypeVar

from arena.agents.learner import Learner
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.plugin import stored_snapshot
from arena.core.errors import ArenaError
from arena.core.policy import Policy
from arena.core.settings import Settings
from arena.core.spec import GameSpec
from arena.selfplay.budget import Budget
from arena.selfplay.context import TrainContext
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.runners.registry import prepare
from arena.selfplay.runners.runner import BaseRunner
from arena.selfplay.runners.sharded import MakeRunner, ShardedRunner

T = TypeVar("T")
PHASE_GAMES_A_TABLE = 16  # so that the games dropped at the end of a phase are few


class SchemePlan(NamedTuple):
    settings: Any
    """With every default filled in."""
    default_games: int | None = None
    """The default budget. None leaves it to the game and the learner."""
    phase_games: int | None = None
    """The games in a phase, if its settings fix them."""
    response_games: int | None = None
    """The games that each response trains for, if the learner serves as an oracle."""
    has_tasks: bool = False
    """Whether it hands its work to the executor as tasks, and so has no use for shards."""


class Scheme(ABC):
    """A run has one or more *phases*, each with its own runner and its own fixed opponents.

    Games that are still in play at the end of a phase are dropped.
    """

    Config: ClassVar[type[Any]] = Settings
    default_learner: ClassVar[str] = ""
    """Empty leaves it to the game."""
    section: ClassVar[str] = "selfplay"
    """The prefix of its settings."""
    unit: ClassVar[str] = "games"
    """What `games` counts."""
    ends_by_itself: ClassVar[bool] = False
    """Whether a run that is given no budget goes on until the scheme ends it."""
    long_iterations: ClassVar[bool] = False
    """Whether iterations are so few that each is evaluated, and the first is timed."""
    reward: Any = None
    """The reward function that it learns, if any."""
    _runner: BaseRunner

    def __init__(
        self, context: TrainContext, learner: Learner, config: Any, opponents: Sequence[Policy]
    ) -> None:
        self.check(context, learner, config)
        self._context, self._learner, self.config = context, learner, config
        self._seed, self._opponents = context.seed, opponents
        self._earlier = 0, 0  # the games and steps of earlier phases
        snapshot = stored_snapshot(learner)  # one that fails should do so before any work
        if learner.is_plugin:
            snapshot.packed()
        learner.state()
        self._shards = context.group and ShardedRunner(context.group, context, learner)
        self._start()

    @classmethod
    def check(cls, context: TrainContext, learner: Learner, config: Any) -> None:
        """Refuse what cannot work. No table need be open."""
        prepare(context, learner)
        if context.spec.seats == 1:
            raise ArenaError(f"{context.spec.name} has one seat, so there is none for an opponent.")

    @staticmethod
    def plan(config: Any, spec: GameSpec, kind: type[Learner], budget: Budget | None) -> SchemePlan:
        """Resolve what depends on the game, the learner's class and the budget."""
        return SchemePlan(config)

    @property
    def games(self) -> int:
        return self._earlier[0] + self._runner.games

    @property
    def steps(self) -> int:
        return self._earlier[1] + self._runner.steps

    @property
    def progress(self) -> float:
        """From 0 to 1, toward the scheme's own end, which may come before the budget's."""
        return float(self._runner.finished)

    def train_learners(self, progress: float) -> dict[str, float]:
        """Train for one iteration, and start the next phase if it is due. Gives the losses."""
        return self._runner.collect_and_learn(progress)

    def snapshot(self) -> StoredPolicy:
        return self._ask_learner(stored_snapshot)

    def extend(self) -> None:
        """The run gets a further budget, which no end in its settings should cut short."""
        self._learner.lift_caps()

    def final_notice(self) -> str:
        """What the user should know about the agent of a finished run."""
        return self._ask_learner(methodcaller("final_notice"))

    def extra_metrics(self) -> dict[str, float]:
        """Further columns of the metrics."""
        return self._runner.extra_metrics()

    def save_inputs(self, folder: RunFolder) -> None:  # noqa: B027
        """Store what a resumed run will need, before the run starts."""

    def save(self, folder: RunFolder) -> None:  # noqa: B027
        """Write its further files, after each checkpoint."""

    def draw(self, folder: RunFolder) -> None:  # noqa: B027
        """Draw its further pictures, whenever the curves are drawn."""

    def state(self) -> dict[str, Any]:
        return {"earlier": self._earlier, "practice": self._runner.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self._earlier = tuple(state["earlier"])
        self._runner.restore(state["practice"])

    @abstractmethod
    def _start(self) -> None:
        """Begin the first phase."""

    def _start_runner(self, make: MakeRunner, opponents: Sequence[Policy], *arguments: Any) -> None:
        if self._shards:
            self._shards.start_phase(make, opponents, *arguments)
        self._runner = self._shards or make(self._context, self._learner, opponents, *arguments)

    def _ask_learner(self, question: Callable[[Learner], T]) -> T:
        return self._shards.ask_learner(question) if self._shards else question(self._learner)

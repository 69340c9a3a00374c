"""Who plays whom over a run."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from arena.agents.learner_state import stored_state
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.plugin import stored_snapshot
from arena.agents.registry import Learner
from arena.core.errors import ArenaError
from arena.core.policy import Policy
from arena.core.settings import Settings
from arena.core.spec import GameSpec
from arena.selfplay.budget import Budget
from arena.selfplay.context import TrainContext
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.runners.runner import Runner, make_runner
from arena.selfplay.schemes.matchmaker import Matchmaker

Rows = list[dict[str, Any]]


class Outline(NamedTuple):
    """What a scheme knows of a run before it starts."""

    config: Any
    """Its settings, with those filled in that depend on the game and the learner."""
    response: int | None = None
    """The games of each response, where the learner serves as an oracle."""
    games: int | None = None
    """The default budget, unless that is left to the game and the learner."""
    ends: bool = False
    """Whether the run needs no budget to end."""
    stretch: int | None = None
    """The games after which those in play are dropped, where its settings say."""


class Scheme(ABC):
    """A run is one practice, or a row of them. Games in play are dropped between two."""

    Config: ClassVar[type[Any]] = Settings
    learner: ClassVar[str] = ""
    """The default one, unless that is left to the game."""
    section: ClassVar[str] = "selfplay"
    """Of its settings."""
    counts: ClassVar[str] = "games"
    long_iterations: ClassVar[bool] = False
    """Whether they are so few that each is judged, and the first is timed."""
    reward: Any = None
    """One that it learns."""
    _runner: Runner

    def __init__(
        self,
        context: TrainContext,
        learner: Learner,
        config: Any,
        seed: int,
        opponents: Sequence[Policy],
    ) -> None:
        self.check(context, learner, config)
        self._context, self._learner, self.config = context, learner, config
        self._seed, self._opponents = seed, opponents
        self._earlier = 0, 0  # games and steps
        stored_snapshot(learner)  # one that fails should do so before any work
        stored_state(learner)
        self._start()

    @classmethod
    def check(cls, context: TrainContext, learner: Learner, config: Any) -> None:
        """Refuse what cannot work. No table need be open."""
        context.enrol(learner)
        if context.spec.seats == 1:
            raise ArenaError(f"{context.spec.name} has one seat, so there is none for an opponent.")

    @staticmethod
    def outline(
        config: Any, spec: GameSpec, agent: str | Learner, budget: Budget | None
    ) -> Outline:
        return Outline(config)

    @property
    def games(self) -> int:
        return self._earlier[0] + self._runner.games

    @property
    def steps(self) -> int:
        return self._earlier[1] + self._runner.steps

    @property
    def progress(self) -> float:
        """Toward an end of its own, whatever is left of the budget."""
        return float(self._runner.finished)

    def advance(self, progress: float) -> dict[str, float]:
        return self._runner.advance(progress)

    def snapshot(self) -> StoredPolicy:
        return stored_snapshot(self._learner)

    def extend(self) -> None:
        """The run gets a further budget, which no end in its settings should cut short."""
        self._runner.extend()

    def remark(self) -> str:
        """What the user should know about the agent of a finished run."""
        return getattr(self._learner, "remark", str)()

    def facts(self) -> dict[str, float]:
        """Further columns of the metrics."""
        return self._runner.facts()

    def keep_inputs(self, folder: RunFolder) -> None:  # noqa: B027
        """Store what a resumed run will need, before the run starts."""

    def save(self, folder: RunFolder) -> None:  # noqa: B027
        """Write its further files, after each checkpoint."""

    def draw(self, folder: RunFolder) -> None:  # noqa: B027
        """And its further pictures."""

    def state(self) -> dict[str, Any]:
        return {"earlier": self._earlier, "practice": self._runner.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self._earlier = tuple(state["earlier"])
        self._runner.restore(state["practice"])

    @abstractmethod
    def _start(self) -> None:
        """Begin the first practice."""


class Mirror(Scheme):
    """The learner plays every seat."""

    @classmethod
    def check(cls, context: TrainContext, learner: Learner, config: Any) -> None:
        if getattr(context.enrol(learner), "needs_opponents", False) and context.spec.seats > 1:
            raise ArenaError(
                "A best response needs opponents that stand still. Name them with --opponent, "
                "use --selfplay psro, or solve the game with cfr."
            )

    def _start(self) -> None:
        matchmaker = Matchmaker.rotating(self._context.spec.opposed, np.zeros(0), 1.0)
        self._runner = make_runner(self._context, [self._learner], [matchmaker], [], self._seed)


class FixedOpponents(Scheme):
    """The learner moves on one side each game. Each other side draws an opponent uniformly."""

    learner = "dqn"

    def _start(self) -> None:
        count = len(self._opponents)
        matchmaker = Matchmaker.rotating(self._context.spec.opposed, np.full(count, 1 / count), 0.0)
        self._runner = make_runner(
            self._context, [self._learner], [matchmaker], self._opponents, self._seed
        )

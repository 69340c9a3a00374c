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
from arena.selfplay.context import Ground
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.runners.runner import Practice, practice
from arena.selfplay.schemes.matchmaker import Field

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
    long_lessons: ClassVar[bool] = False
    """Whether they are so few that each is judged, and the first is timed."""
    reward: Any = None
    """One that it learns."""
    _practice: Practice

    def __init__(
        self, ground: Ground, learner: Learner, config: Any, seed: int, opponents: Sequence[Policy]
    ) -> None:
        self.check(ground, learner, config)
        self._ground, self._learner, self.config = ground, learner, config
        self._seed, self._opponents = seed, opponents
        self._earlier = 0, 0  # games and steps
        stored_snapshot(learner)  # one that fails should do so before any work
        stored_state(learner)
        self._start()

    @classmethod
    def check(cls, ground: Ground, learner: Learner, config: Any) -> None:
        """Refuse what cannot work. No table need be open."""
        ground.enrol(learner)
        if ground.spec.seats == 1:
            raise ArenaError(f"{ground.spec.name} has one seat, so there is none for an opponent.")

    @staticmethod
    def outline(
        config: Any, spec: GameSpec, agent: str | Learner, budget: Budget | None
    ) -> Outline:
        return Outline(config)

    @property
    def games(self) -> int:
        return self._earlier[0] + self._practice.games

    @property
    def steps(self) -> int:
        return self._earlier[1] + self._practice.steps

    @property
    def progress(self) -> float:
        """Toward an end of its own, whatever is left of the budget."""
        return float(self._practice.finished)

    def advance(self, progress: float) -> dict[str, float]:
        return self._practice.advance(progress)

    def snapshot(self) -> StoredPolicy:
        return stored_snapshot(self._learner)

    def extend(self) -> None:
        """The run gets a further budget, which no end in its settings should cut short."""
        self._practice.extend()

    def remark(self) -> str:
        """What the user should know about the agent of a finished run."""
        return getattr(self._learner, "remark", str)()

    def facts(self) -> dict[str, float]:
        """Further columns of the metrics."""
        return self._practice.facts()

    def keep_inputs(self, folder: RunFolder) -> None:  # noqa: B027
        """Store what a resumed run will need, before the run starts."""

    def save(self, folder: RunFolder) -> None:  # noqa: B027
        """Write its further files, after each checkpoint."""

    def draw(self, folder: RunFolder) -> None:  # noqa: B027
        """And its further pictures."""

    def state(self) -> dict[str, Any]:
        return {"earlier": self._earlier, "practice": self._practice.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self._earlier = tuple(state["earlier"])
        self._practice.restore(state["practice"])

    @abstractmethod
    def _start(self) -> None:
        """Begin the first practice."""


class Mirror(Scheme):
    """The learner plays every seat."""

    @classmethod
    def check(cls, ground: Ground, learner: Learner, config: Any) -> None:
        if getattr(ground.enrol(learner), "needs_opponents", False) and ground.spec.seats > 1:
            raise ArenaError(
                "A best response needs opponents that stand still. Name them with --opponent, "
                "use --selfplay psro, or solve the game with cfr."
            )

    def _start(self) -> None:
        field = Field.rotating(self._ground.spec.opposed, np.zeros(0), 1.0)
        self._practice = practice(self._ground, [self._learner], [field], [], self._seed)


class FixedOpponents(Scheme):
    """The learner moves on one side each game. Each other side draws an opponent uniformly."""

    learner = "dqn"

    def _start(self) -> None:
        count = len(self._opponents)
        field = Field.rotating(self._ground.spec.opposed, np.full(count, 1 / count), 0.0)
        self._practice = practice(
            self._ground, [self._learner], [field], self._opponents, self._seed
        )

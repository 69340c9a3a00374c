"""The base of the runners, which fetch data for learners and have them learn from it."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.plugin import stored_snapshot
from arena.core.policy import Policy
from arena.core.streams import stream
from arena.selfplay.context import TrainContext
from arena.selfplay.runners.matchmaker import Matchmaker

_LARGEST_REUSED = 31 << 20  # bytes, just under glibc's limit


class BaseRunner(ABC):
    """All that a scheme asks of the runner of a phase."""

    games = 0
    steps = 0
    finished = False
    """Whether there is nothing more to learn."""

    @abstractmethod
    def collect_and_learn(self, progress: float) -> dict[str, float]:
        """One iteration for each learner. Gives their mean losses."""

    def extra_metrics(self) -> dict[str, float]:
        """Further columns of the metrics."""
        return {}

    @abstractmethod
    def snapshots(self) -> list[StoredPolicy]: ...

    @abstractmethod
    def state(self) -> dict[str, Any]: ...

    @abstractmethod
    def restore(self, state: dict[str, Any]) -> None: ...


class Runner(BaseRunner):
    """Trains learners of one kind. Each has a matchmaker, which draws from fixed opponents."""

    def __init__(
        self,
        context: TrainContext,
        learners: Sequence[Any],
        matchmakers: Sequence[Matchmaker],
        opponents: Sequence[Policy],
        seed: int,
    ) -> None:
        self._context, self.learners, self._matchmakers = context, learners, matchmakers
        self._opponents, self._seed, self._rng = opponents, seed, stream(seed, "training")
        self._learner_of_side = [self._learners_by_side(at) for at in range(len(learners))]
        # Once it has freed a block this large, glibc serves smaller ones from its heap, which saves
        # each iteration the page faults of new arrays: see M_MMAP_THRESHOLD in mallopt(3).
        np.empty(_LARGEST_REUSED, np.uint8)
        self._setup()

    @staticmethod
    def prepare(context: TrainContext, learner: Any) -> None:
        """Give a learner what it must have before it trains, or refuse the game."""

    def collect_and_learn(self, progress: float) -> dict[str, float]:
        with np.errstate(over="ignore", invalid="ignore"):  # a run reports these in plainer words
            return mean_losses(self._iterate(progress))

    def snapshots(self) -> list[StoredPolicy]:
        return list(map(stored_snapshot, self.learners))

    def state(self) -> dict[str, Any]:
        return {
            "learners": [learner.state() for learner in self.learners],
            "play": self._collection_state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        for learner, saved in zip(self.learners, state["learners"], strict=True):
            learner.restore(saved)
        self._restore_collection(state["play"])

    @abstractmethod
    def _iterate(self, progress: float) -> list[dict[str, float]]:
        """Gives each learner's losses."""

    def _setup(self) -> None:
        """Build what a subclass needs before its first iteration."""

    def _collection_state(self) -> dict[str, Any]:
        return {"games": self.games, "steps": self.steps, "rng": self._rng.bit_generator.state}

    def _restore_collection(self, state: dict[str, Any]) -> None:
        self.games, self.steps = state["games"], state["steps"]
        self._rng.bit_generator.state = state["rng"]

    def _learners_by_side(self, at: int) -> list[int]:
        """By side, the learner that this one meets in self-play: that side's own, or itself."""
        order = [at, *range(len(self._matchmakers))]
        return [
            next((other for other in order if side in self._matchmakers[other].sides), at)
            for side in range(len(self._matchmakers[at].weights))
        ]


def mean_losses(reports: Iterable[dict[str, float] | None]) -> dict[str, float]:
    by_name = defaultdict(list)
    for losses in reports:
        for name, loss in (losses or {}).items():
            by_name[name].append(loss)
    return {name: fmean(losses) for name, losses in by_name.items()}

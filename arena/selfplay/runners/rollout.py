"""Collecting trajectories from the tables, for learners that learn from moves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from arena.agents.algorithms.common.curiosity import Curiosity
from arena.agents.learner import TrajectoryLearner
from arena.core.system.threads import together
from arena.envs.collector import Collector
from arena.envs.recorder import Recorder
from arena.envs.trajectories import Trajectories
from arena.games.game import model_of
from arena.selfplay.context import TrainContext
from arena.selfplay.runners.runner import Runner


class RolloutRunner(Runner):
    """All learners share one collector. New games go to them in turn."""

    learners: Sequence[TrajectoryLearner]

    @staticmethod
    def prepare(context: TrainContext, learner: TrajectoryLearner) -> None:
        if learner.searches:
            model_of(context.game)

    def _setup(self) -> None:
        env = self._context.env
        self._recorders = {
            at: Recorder(env.spec, env.tables, learner.whole_games)
            for at, learner in enumerate(self.learners)
        }
        self._behaviour = [learner.explorer for learner in self.learners]
        self._pending: list[Trajectories] = []  # under overlap: played, and not yet learned from
        if self._context.train.overlap:
            self._behaviour = [explorer.actor_copy() for explorer in self._behaviour]
        policies = [*self._behaviour, *self._opponents]
        self._collector = Collector(env, policies, self._seating, self._rng, self._recorders)
        self._curiosity = None
        if weight := self._context.train.curiosity:
            architecture, device = self.learners[0].architecture, self._context.device
            self._curiosity = Curiosity(env.spec, weight, architecture, self._seed, device)

    def _seating(self, serial: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        count, (earlier, table) = len(self.learners), np.divmod(serial, self._context.env.tables)
        turns, owner = np.divmod(earlier + table, count)
        seating = np.empty((len(serial), self._context.spec.seats), np.int64)
        for at, matchmaker in enumerate(self._matchmakers):
            games = np.flatnonzero(owner == at)
            seating[games] = matchmaker.draw(turns[games], self._learner_of_side[at], count, rng)
        return seating

    def _iterate(self, progress: float) -> list[dict[str, float]]:
        if not self._context.train.overlap:
            return self._learn(self._collect_rollouts(), progress)
        for policy, learner in zip(self._behaviour, self.learners, strict=True):
            policy.sync_from(learner.explorer)
        batches = self._pending or self._collect_rollouts()
        architecture = self.learners[0].architecture
        if architecture and architecture.module:
            # A user's module may draw from torch's one generator, both in play and in learning.
            self._pending = self._collect_rollouts()
            return self._learn(batches, progress)
        self._pending, losses = together(
            self._collect_rollouts, lambda: self._learn(batches, progress)
        )
        return losses

    def _collect_rollouts(self) -> list[Trajectories]:
        for _ in range(self._context.train.rollout):
            self._collector.step()
        self.games, self.steps = self._collector.games, self._collector.steps
        return [recorder.take() for recorder in self._recorders.values()]

    def _learn(self, batches: list[Trajectories], progress: float) -> list[dict[str, float]]:
        if self._curiosity:
            batches = list(map(self._curiosity.rewarded, batches))
        return [
            learner.exploration_metrics() | (learner.learn(rows, progress) or {})
            for learner, rows in zip(self.learners, batches, strict=True)
        ]

    def _collection_state(self) -> dict[str, Any]:
        return self._collector.state() | {
            "curiosity": self._curiosity and self._curiosity.state(),
            "waiting": list(map(vars, self._pending)),
        }

    def _restore_collection(self, state: dict[str, Any]) -> None:
        self._collector.restore(state)
        self._pending = [Trajectories(**rows) for rows in state["waiting"]]
        if self._curiosity:
            self._curiosity.restore(state["curiosity"])
        self.games, self.steps = self._collector.games, self._collector.steps

"""Collecting trajectories from the tables, for learners that learn from moves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from arena.agents.algorithms.common.curiosity import Curiosity
from arena.agents.learner import TrajectoryLearner
from arena.core.shards import CURRENT, fewest, shard_count
from arena.core.streams import jumped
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
            at: Recorder(env.spec, env.tables, learner.whole_games, leads=True)
            for at, learner in enumerate(self.learners)
        }
        self._waiting: list[Trajectories] = []  # a checkpoint of 0.1.0 may hold unlearned rows
        policies = [*(learner.explorer for learner in self.learners), *self._opponents]
        rng = jumped(self._rng, CURRENT.get().number)
        self._collector = Collector(env, policies, self._seating, rng, self._recorders)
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
        batches, self._waiting = self._waiting or self._collect_rollouts(), []
        if self._curiosity:
            batches = list(map(self._curiosity.rewarded, batches))
        return [
            learner.exploration_metrics() | (learner.learn(rows, progress) or {})
            for learner, rows in zip(self.learners, batches, strict=True)
        ]

    def _collect_rollouts(self) -> list[Trajectories]:
        """A learner gets rows in all shards or in none, so that all make the same updates."""
        for _ in range(self._context.train.rollout):
            self._collector.step()
        self.games, self.steps = self._collector.games, self._collector.steps
        return [
            recorder.take()
            if shard_count() == 1 or fewest(recorder.ready)
            else recorder.take_none()
            for recorder in self._recorders.values()
        ]

    def _collection_state(self) -> dict[str, Any]:
        return self._collector.state() | {
            "curiosity": self._curiosity and self._curiosity.state(),
            "waiting": list(map(vars, self._waiting)),
        }

    def _restore_collection(self, state: dict[str, Any]) -> None:
        self._collector.restore(state)
        self._waiting = [Trajectories(**rows) for rows in state["waiting"]]
        if self._curiosity:
            self._curiosity.restore(state["curiosity"])
        self.games, self.steps = self._collector.games, self._collector.steps

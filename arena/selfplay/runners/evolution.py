"""Whole-game payoffs of perturbed policies, for evolution strategies."""

from collections.abc import Sequence

import numpy as np

from arena.agents.learner import EvolutionLearner
from arena.core.shards import all_reduce, own_part, shard_count
from arena.core.streams import EVOLUTION_DEALS, MAX_SEED, stream
from arena.envs.collector import Collector
from arena.selfplay.runners.runner import Runner


class EvolutionRunner(Runner):
    """A learner's proposals play the same deals, against the same opponents, in one batch.

    All shards draw the same proposals and deals, and each plays its part of the deals.
    """

    learners: Sequence[EvolutionLearner]

    def _iterate(self, progress: float) -> list[dict[str, float]]:
        return [
            learner.learn_payoffs(self._mean_payoffs(at, learner), progress)
            for at, learner in enumerate(self.learners)
        ]

    def _mean_payoffs(self, at: int, learner: EvolutionLearner) -> np.ndarray:
        """[proposed policies, candidates]"""
        matchmaker, rng, (games, candidates) = self._matchmakers[at], self._rng, learner.trials
        fixed = [*(each.explorer for each in self.learners), *self._opponents]
        proposed, order = learner.propose(), np.arange(games * candidates)
        deals = candidates * rng.integers(EVOLUTION_DEALS // (2 * candidates)) + order
        turns = rng.integers(len(matchmaker.sides)) + order // candidates
        own = matchmaker.side_of(turns)[:, None] == matchmaker.teams
        others = matchmaker.draw(turns, self._learner_of_side[at], len(self.learners), rng)
        part, earned = own_part(len(order)), np.zeros((len(proposed), len(order)))
        own, others, deals = own[part], others[part], deals[part]
        if shard_count() > 1:  # their games differ, and would leave the shared stream out of step
            rng = stream(int(rng.integers(MAX_SEED)), f"shard {part.start}")
        seating = np.vstack(
            [np.where(own, len(fixed) + index, others) for index in range(len(proposed))]
        )
        collector = Collector(
            self._context.env,
            [*fixed, *proposed],
            lambda serial, _: seating[serial],
            rng,
            deals=np.tile(deals, len(proposed)),
        )
        collector.finish()
        payoffs = collector.rewards.reshape(len(proposed), *own.shape)
        self.games, self.steps = self.games + collector.games, self.steps + collector.steps
        earned[:, part] = (payoffs * own).sum(axis=2) / own.sum(axis=1)
        return all_reduce(earned.reshape(len(proposed), games, candidates).mean(axis=1))

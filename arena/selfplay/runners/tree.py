"""Exact values from a small game's tree, for solvers. No game is played."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from arena.agents.learner import TreeLearner
from arena.agents.policies.mixture import behaviour
from arena.agents.registry import fitting_learners
from arena.core.errors import ArenaError
from arena.selfplay.context import TrainContext
from arena.selfplay.runners.runner import Runner


class TreeRunner(Runner):
    """An iteration counts as one game and one step."""

    learners: Sequence[TreeLearner]

    @staticmethod
    def prepare(context: TrainContext, learner: TreeLearner) -> None:
        if learner.ready:
            return
        if context.tree is None:
            raise ArenaError(
                f"{learner.name} needs the game's whole tree, and {context.why_no_tree}. Choose "
                f"a learner that plays games: {', '.join(fitting_learners(context.spec))}."
            )
        learner.set_tree(context.tree)

    def _setup(self) -> None:
        tree = self.learners[0].tree
        self._tree = replace(tree, payoffs=tree.spec.counted(tree.payoffs))
        self._plans: dict[int, np.ndarray] = {}

    def _iterate(self, progress: float) -> list[dict[str, float]]:
        for at, matchmaker in enumerate(self._matchmakers):
            solver = self.learners[at]
            for side in matchmaker.sides:
                for seat in matchmaker.seats_of(side):
                    solver.update(seat, self._tree.earned(seat, self._others_reach(at, seat)))
            self.games, self.steps = self.games + 1, self.steps + 1
        return []

    def _others_reach(self, at: int, seat: int) -> np.ndarray:
        """For each terminal state, the probability that all other seats play toward it."""
        matchmaker, own = self._matchmakers[at], self._matchmakers[at].teams[seat]
        count = len(matchmaker.weights)
        sides = [(own + step) % count for step in range(1, count)]
        partners = [other for other in matchmaker.seats_of(own) if other != seat]
        reach = self._learner_reach(at, partners) if partners else 1.0
        if matchmaker.line_ups is None or matchmaker.chances is None:
            for side in sides:
                row = matchmaker.weights[side]
                reach = reach * self._side_reach(at, side, {k: row[k] for k in row.nonzero()[0]})
        else:
            joint = 0.0
            for row, chance in zip(matchmaker.line_ups, matchmaker.chances, strict=True):
                seated = zip(sides, row[1:], strict=True)
                by_side = [self._side_reach(at, side, {member: 1}) for side, member in seated]
                joint += chance * np.prod(by_side, axis=0)
            reach = reach * joint
        return np.ones(len(self._tree.chance)) * reach

    def _side_reach(self, at: int, side: int, weights: dict[int, float]) -> Any:
        matchmaker, tree = self._matchmakers[at], self._tree
        seats, reach = matchmaker.seats_of(side), 0.0
        for index, weight in weights.items():
            if index not in self._plans:
                self._plans[index] = tree.plan(behaviour(tree, self._opponents[index]))
            reach += (1 - matchmaker.self_play) * weight * tree.reach(self._plans[index], seats)
        if matchmaker.self_play:
            rival = self._learner_of_side[at][side]
            reach += matchmaker.self_play * self._learner_reach(rival, seats)
        return reach

    def _learner_reach(self, at: int, seats: list[int]) -> Any:
        return self._tree.reach(self._tree.plan(self.learners[at].current), seats)

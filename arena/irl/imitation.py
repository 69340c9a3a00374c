"""A method as the scheme of a run. An iteration counts as one game and one step."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from arena.agents.learner import Learner
from arena.agents.policies.agent_file import StoredPolicy
from arena.core.errors import notify
from arena.core.policy import Policy
from arena.core.storage.state import Checkpointed, attributes
from arena.irl.expert import Expert
from arena.irl.inner_solver import InnerSolver
from arena.irl.method import Method
from arena.selfplay.context import TrainContext
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.schemes.scheme import Scheme


class Imitation(Checkpointed, Scheme):
    section = "irl"
    unit = "iterations"
    long_iterations = True
    _checkpointed = attributes("_iterations", "_method")

    def __init__(
        self,
        method: type[Method],
        expert: Expert,
        context: TrainContext,
        learner: Learner,
        config: Any,
        opponents: Sequence[Policy],
    ) -> None:
        self._expert, self._solver = expert, InnerSolver(context, learner, config)
        self._method, self._iterations = method(config, expert, learner, self._solver), 0
        self.reward = self._method.reward
        super().__init__(context, learner, config, opponents)

    @classmethod
    def check(cls, context: TrainContext, learner: Learner, config: Any) -> None:
        """`plan_imitation` has checked it."""

    @property
    def games(self) -> int:
        return self._iterations

    @property
    def steps(self) -> int:
        return self._iterations

    @property
    def progress(self) -> float:
        return (
            1.0 if self._method.settled else self._iterations / (self.config.iterations or np.inf)
        )

    def train_learners(self, progress: float) -> dict[str, float]:
        metrics = self._method.iterate(self._iterations, progress)
        self._iterations += 1
        return metrics

    def snapshot(self) -> StoredPolicy:
        return self._method.agent

    def extend(self) -> None:
        if self._method.settled:
            notify("The method has settled, so further iterations would change nothing.")
        self.config = self.config.model_copy(update={"iterations": 0})

    def final_notice(self) -> str:
        return ""

    def extra_metrics(self) -> dict[str, float]:
        agent = self._method.agent
        return self._expert.compare(agent, lambda: self._solver.sample(agent, -self._iterations))

    def save_inputs(self, folder: RunFolder) -> None:
        self._expert.demos.save(folder.demonstrations)

    def save(self, folder: RunFolder) -> None:
        if self.reward:
            self.reward.save(folder.reward)

    def draw(self, folder: RunFolder) -> None:
        from arena.irl import pictures  # matplotlib is slow to import

        model = self._expert.model
        if model and self.reward:
            pictures.draw_reward(folder.reward_picture, model, self.reward)
        if model and model.grid:
            pictures.draw_policy(folder.policy_picture, model, model.table(self.snapshot()))

    def _start(self) -> None:
        """It has no runner of its own."""

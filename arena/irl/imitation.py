"""A method as the scheme of a run. An iteration counts as one game and one step."""

from typing import Any

import numpy as np

from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.registry import Learner
from arena.core.errors import notify
from arena.irl.expert import Expert
from arena.irl.inner import InnerSolver
from arena.irl.method import METHODS
from arena.selfplay.config import RunConfig
from arena.selfplay.context import TrainContext
from arena.selfplay.output.folder import RunFolder
from arena.selfplay.schemes.scheme import Scheme


class Imitation(Scheme):
    section = "irl"
    counts = "iterations"
    long_iterations = True

    def __init__(
        self, expert: Expert, context: TrainContext, learner: Learner, run: RunConfig
    ) -> None:
        kind = METHODS.get(str(run.irl))
        config = kind.configured(run.settings)
        self._expert, self._solver = expert, InnerSolver(context, learner, run)
        self._method, self._iterations = kind(config, expert, learner, self._solver), 0
        self.reward = self._method.reward
        super().__init__(context, learner, config, run.seed, ())

    @classmethod
    def check(cls, context: TrainContext, learner: Learner, config: Any) -> None:
        """Its setup has."""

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

    def advance(self, progress: float) -> dict[str, float]:
        measures = self._method.iterate(self._iterations, progress)
        self._iterations += 1
        return measures

    def snapshot(self) -> StoredPolicy:
        return self._method.agent

    def extend(self) -> None:
        if self._method.settled:
            notify("The method has settled, so further iterations would change nothing.")
        self.config = self.config.model_copy(update={"iterations": 0})

    def remark(self) -> str:
        return ""

    def facts(self) -> dict[str, float]:
        agent = self._method.agent
        return self._expert.compare(agent, lambda: self._solver.sample(agent, -self._iterations))

    def keep_inputs(self, folder: RunFolder) -> None:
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

    def state(self) -> dict[str, Any]:
        return {"iterations": self._iterations, "method": self._method.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self._iterations = state["iterations"]
        self._method.restore(state["method"])

    def _start(self) -> None:
        """It has no practice of its own."""

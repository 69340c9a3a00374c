"""The inner solver, which turns a reward into a policy."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from arena.agents.learner import Learner, PlanningLearner
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.plugin import stored_snapshot
from arena.core.policy import Policy
from arena.core.streams import PAYOFF_TABLE_DEALS, subseed
from arena.envs.env import make
from arena.games.learned_rewards.function import RewardFunction
from arena.games.learned_rewards.rewarded import LearnedRewardGame
from arena.games.world_model import required_model
from arena.irl.demonstrations import Demonstrations
from arena.irl.recording import collect_demos
from arena.selfplay.context import TrainContext
from arena.selfplay.runners.matchmaker import Matchmaker
from arena.selfplay.runners.registry import make_runner, new_learner_like


class InnerSolver:
    """Each policy starts afresh, and depends on the run's seed and its own number alone."""

    def __init__(self, context: TrainContext, template: Learner, config: Any) -> None:
        """`config` has the run's `irl.*` settings."""
        self._context, self._template, self._config = context, template, config
        self.is_exact = template.runner == "planning"
        if self.is_exact:
            model = required_model(context.game, template.name)
            self._planner = cast(PlanningLearner, template)
            self._planner.set_model(replace(model, paid=np.zeros_like(model.paid)))
        self._untrained = stored_snapshot(template)

    def untrained(self) -> StoredPolicy:
        return self._untrained

    def __call__(self, reward: RewardFunction, number: int) -> StoredPolicy:
        if self.is_exact:
            return stored_snapshot(self._planner.settle(reward.world()))
        seed, steps = subseed(self._context.seed, f"solver {number}"), self._config.solver_steps
        learner = new_learner_like(self._context, self._template, seed)
        alone = Matchmaker.rotating((0,), np.zeros(0), 1.0)
        with replace(self._context, game=LearnedRewardGame(reward), seed=seed).opened() as context:
            runner = make_runner(context, [learner], [alone], [], seed)
            while runner.steps < steps:
                runner.collect_and_learn(runner.steps / steps)
        return stored_snapshot(learner)

    def sample(self, policy: Policy, number: int) -> Demonstrations:
        games, game = self._config.games, self._context.game
        seed = subseed(self._context.seed, f"sample {number}")
        with make(game, min(games, game.spec.tables), seed=seed) as env:
            return collect_demos(env, policy, PAYOFF_TABLE_DEALS + np.arange(games))

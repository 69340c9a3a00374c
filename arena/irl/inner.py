"""The inner solver, which turns a reward into a policy."""

from dataclasses import replace

import numpy as np

from arena.agents.algorithms.value_iteration import ValueIteration
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.plugin import stored_snapshot
from arena.agents.registry import Learner
from arena.core.policy import Policy
from arena.core.streams import TABLE_DEALS, subseed
from arena.envs.env import make
from arena.games.learned_rewards.function import RewardFunction
from arena.games.learned_rewards.rewarded import Rewarded
from arena.games.world_model import model_of
from arena.irl.demonstrations import Demonstrations
from arena.irl.recording import played
from arena.selfplay.config import RunConfig
from arena.selfplay.context import TrainContext
from arena.selfplay.runners.runner import make_runner
from arena.selfplay.schemes.matchmaker import Matchmaker


class InnerSolver:
    """Each answer starts afresh, and depends on the run's seed and its own number alone."""

    def __init__(self, context: TrainContext, like: Learner, config: RunConfig) -> None:
        self._context, self._like, self._config = context, like, config
        self.plans = isinstance(like, ValueIteration)
        if isinstance(like, ValueIteration):
            model = model_of(context.game, like.name)
            like.study(replace(model, paid=np.zeros_like(model.paid)))
        self._untrained = stored_snapshot(like)

    def untrained(self) -> StoredPolicy:
        return self._untrained

    def __call__(self, reward: RewardFunction, number: int) -> StoredPolicy:
        if isinstance(self._like, ValueIteration):
            return self._like.settle(reward.world()).snapshot()
        config, context = self._config, self._context
        seed, steps = subseed(config.seed, f"solver {number}"), config.settings["irl.solver_steps"]
        learner, game = context.another(self._like, seed), Rewarded(reward)
        with config.model_copy(update={"seed": seed}).open_tables(game, config.train.tables) as env:
            paying = TrainContext(game, context.train, context.device, env)
            work = make_runner(
                paying, [learner], [Matchmaker.rotating((0,), np.zeros(0), 1.0)], [], seed
            )
            while work.steps < steps:
                work.advance(work.steps / steps)
        return stored_snapshot(learner)

    def sample(self, policy: Policy, number: int) -> Demonstrations:
        games, game = self._config.settings["irl.games"], self._context.game
        seed = subseed(self._config.seed, f"sample {number}")
        with make(game, min(games, game.spec.tables), seed=seed) as env:
            return played(env, policy, TABLE_DEALS + np.arange(games))

"""Proximal policy optimisation (Schulman et al. 2017)."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from arena.agents.algorithms.common.actor_critic import (
    ActorCritic,
    EntropyBonusSettings,
    PolicyBatch,
    log,
)
from arena.core.settings import Passes, Positive
from arena.core.spec import GameSpec


class PPOSettings(EntropyBonusSettings):
    learning_rate: Positive = 0.001
    """Adam's rate for the policy, at the start."""
    clip: Annotated[float, Field(gt=0, lt=1)] = 0.2
    """A batch stops pushing an action once its probability has changed by this share."""
    epochs: Passes = 3
    """Passes over each batch."""
    minibatches: Passes = 1
    """Updates in a pass."""


class PPO(ActorCritic):
    """Clipped PPO, with GAE along each seat's own decisions."""

    name = "ppo"
    Config = PPOSettings
    needs = ()
    critic_per_action = False

    def __init__(self, spec: GameSpec, config: PPOSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self.epochs, self.minibatches, self.clip = config.epochs, config.minibatches, config.clip

    @staticmethod
    def response_defaults(games: int) -> dict[str, Any]:
        return {"learning_rate": 0.004, "entropy": 0.2, "final_entropy": 0.01, "averaging": 0}

    def action_weights(self, batch: PolicyBatch, policy: np.ndarray, progress: float) -> np.ndarray:
        _, positive, negative = batch.estimate
        may_rise = policy < (1 + self.clip) * batch.old_policy
        may_fall = policy > (1 - self.clip) * batch.old_policy
        entropy_bonus = -self.config.entropy_at(progress) * log(policy)
        return positive * may_rise + negative * may_fall + entropy_bonus

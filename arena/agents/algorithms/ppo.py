"""Proximal policy optimisation (Schulman et al. 2017)."""

from typing import Annotated, Any

import torch
from pydantic import Field

from arena.agents.algorithms.common.actor_critic import (
    ActorCritic,
    EntropyBonusSettings,
    PolicyBatch,
)
from arena.core.settings import Passes, Positive

_LARGEST_LOG_RATIO = 2.0  # A narrow Gaussian's ratio could overflow. Past this it keeps a gradient.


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

    @staticmethod
    def response_defaults(games: int) -> dict[str, Any]:
        return {"learning_rate": 0.004, "entropy": 0.2, "final_entropy": 0.01, "averaging": 0}

    def loss(self, policy: Any, batch: PolicyBatch, progress: float) -> torch.Tensor:
        """The clipped surrogate objective (the paper's equation 7), and the entropy bonus."""
        log_ratio = policy.log_prob(batch.action) - batch.old_log_prob
        ratio = (log_ratio - (log_ratio.detach() - _LARGEST_LOG_RATIO).relu()).exp()
        clipped = ratio.clamp(1 - self.config.clip, 1 + self.config.clip)
        surrogate = torch.min(ratio * batch.advantage, clipped * batch.advantage)
        return -surrogate - self.config.entropy_at(progress) * policy.entropy()

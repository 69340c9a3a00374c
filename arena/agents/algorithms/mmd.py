"""Magnetic mirror descent (Sokota et al. 2023).

Each update raises `E[Q] - pull * KL(policy, magnet) - KL(policy, old policy) / step`. The pull
stops the cycling of self-play, at the price of an equilibrium that leans toward the magnet.
"""

import copy
from typing import Annotated, Any, Self

import torch
from pydantic import Field, model_validator

from arena.agents.algorithms.common.actor_critic import (
    ActorCritic,
    ActorSettings,
    PolicyBatch,
    Weight,
)
from arena.agents.networks.distributions import Categorical
from arena.core.settings import Passes, Positive, Share, linear_decay
from arena.core.spec import GameSpec
from arena.core.storage.state import attributes
from arena.envs.trajectories import Trajectories


class MMDSettings(ActorSettings):
    exploration: Share = 0.03
    """The share of uniformly random actions. The estimates allow for it."""
    pull: Weight = 0.2
    """The magnet's weight, at the start."""
    final_pull: Weight = 0.05
    """The same at the end, if that is lower."""
    magnet_every: Annotated[int, Field(ge=0, le=10**9)] = 0
    """Iterations after which the magnet moves to the saved agent. With 0 it stays uniform."""
    epochs: Passes = 1
    """Passes over each batch."""
    minibatches: Passes = 1
    """Updates in a pass."""
    step: Positive = 1.0
    """With several updates on a batch: how far they may take the policy."""

    @model_validator(mode="after")
    def _no_setting_is_ignored(self) -> Self:
        if self.epochs == self.minibatches == 1:
            self.refuse_changes(["step"], "more than one epoch or minibatch")
        return self


class MMD(ActorCritic):
    """Magnetic mirror descent: self-play for large games with hidden information."""

    name = "mmd"
    Config = MMDSettings
    needs = ("choices",)
    _checkpointed = ActorCritic._checkpointed | attributes("_magnet")

    def __init__(self, spec: GameSpec, config: MMDSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self.epochs, self.minibatches = config.epochs, config.minibatches
        self._magnet = copy.deepcopy(self._network)

    @staticmethod
    def response_defaults(games: int) -> dict[str, Any]:
        return {"learning_rate": 0.01, "final_pull": 0.01, "averaging": 0}

    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        losses = super().learn(rows, progress)
        if losses and self.config.magnet_every and self._iterations % self.config.magnet_every == 0:
            self._magnet.load_state_dict(self._average.state_dict())
        return losses

    def loss(self, policy: Categorical, batch: PolicyBatch, progress: float) -> torch.Tensor:
        """E[Q] is the critic's, corrected by the advantage of the action that was played."""
        ratio = (policy.log_prob(batch.action) - batch.old_log_prob).exp()
        from_old, from_magnet = policy.log_probs - batch.old_log_probs, policy.log_probs
        if self.config.magnet_every:  # a uniform magnet would add only a constant
            logits = torch.from_numpy(self._magnet.predict(batch.inputs, policy.legal))
            from_magnet = (
                from_magnet - Categorical(logits, policy.legal, policy.situation).log_probs
            )
        pull = linear_decay(self.config.pull, self.config.final_pull, progress)
        # The expectation of such a log ratio is the KL divergence.
        penalty = pull * from_magnet + from_old / self.config.step
        return policy.expectation(penalty - batch.action_values) - ratio * batch.advantage

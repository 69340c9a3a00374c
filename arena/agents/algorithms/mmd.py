"""Magnetic mirror descent (Sokota et al. 2023).

Each update raises `E[Q] - pull * KL(policy, magnet) - KL(policy, old policy) / step`, where `pull`
is the paper's alpha and `step` its eta. The pull stops the cycling of self-play, at the price of an
equilibrium that leans toward the magnet. The last term has no gradient in a batch's first update.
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
    critic_per_action = True
    _checkpointed = ActorCritic._checkpointed | attributes("_magnet")

    def __init__(self, spec: GameSpec, config: MMDSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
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
        expected_q = policy.expectation(batch.action_values) + ratio * batch.advantage
        kl_magnet = policy.expectation(policy.log_probs - self._log_magnet(policy, batch))
        kl_old = policy.expectation(policy.log_probs - batch.old_log_probs)
        pull = linear_decay(self.config.pull, self.config.final_pull, progress)
        return -expected_q + pull * kl_magnet + kl_old / self.config.step

    def _log_magnet(self, policy: Categorical, batch: PolicyBatch) -> torch.Tensor | int:
        if not self.config.magnet_every:
            return 0  # uniform play, up to a constant
        logits = torch.from_numpy(self._magnet.predict(batch.inputs, policy.legal))
        return Categorical(logits, policy.legal, policy.situation).log_probs

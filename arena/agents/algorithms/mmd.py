"""Magnetic mirror descent (Sokota et al. 2023).

Each update raises `E[Q] - pull * KL(policy, magnet) - KL(policy, old policy) / step`. The pull
stops the cycling of self-play, at the price of an equilibrium that leans toward the magnet.
"""

import copy
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from arena.agents.algorithms.common.actor_critic import (
    ActorCritic,
    ActorSettings,
    PolicyBatch,
    Weight,
    log,
)
from arena.core.sampling import softmax
from arena.core.settings import Passes, Positive, Share, linear_decay
from arena.core.spec import GameSpec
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
            self._magnet.load_state_dict(self._average.network.state_dict())
        return losses

    def action_weights(self, batch: PolicyBatch, policy: np.ndarray, progress: float) -> np.ndarray:
        config, values, positive, negative = self.config, *batch.estimate
        from_magnet = log(policy)
        if config.magnet_every:
            logits = self._magnet.predict(batch.inputs, legal=batch.legal)
            from_magnet -= log(softmax(logits, batch.legal, 1.0, 0.0))
        pull = linear_decay(config.pull, config.final_pull, progress)
        log_ratio = log(policy) - log(batch.old_policy)
        return values + positive + negative - pull * from_magnet - log_ratio / config.step

    def state(self) -> dict[str, Any]:
        return super().state() | {"magnet": self._magnet.state()}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._magnet.restore(state["magnet"])

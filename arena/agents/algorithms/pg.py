"""Actor-critic policy gradients, with the losses of Srinivasan et al. (2018)."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from arena.agents.algorithms.common.actor_critic import (
    ActorCritic,
    EntropyBonusSettings,
    PolicyBatch,
    advantages,
    log,
)
from arena.core.ragged import as_mask

# These losses trust the critic on every action, so it must see them all, and keep up.
_ALL_ACTION_DEFAULTS = {"exploration": 0.1, "learning_rate": 0.001}


class PGSettings(EntropyBonusSettings):
    loss: Literal["a2c", "qpg", "rpg", "rm"] = "a2c"
    """a2c follows the action taken. qpg, rpg and rm follow the critic's values of all actions."""

    @model_validator(mode="before")
    @classmethod
    def _defaults_by_loss(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given if given.get("loss", "a2c") == "a2c" else _ALL_ACTION_DEFAULTS | given

    @model_validator(mode="after")
    def _has_its_critic(self) -> Self:
        if self.loss != "a2c" and not self.critic:
            raise ValueError(f"loss={self.loss} needs critic=true")
        if self.loss != "a2c":
            self.refuse_changes(["standardise"], "loss=a2c")
        return self


class PG(ActorCritic):
    """Actor-critic policy gradient. Without a critic it is REINFORCE."""

    name = "pg"
    Config = PGSettings
    needs = ()

    @property
    def critic_per_action(self) -> bool:  # type: ignore[override]
        return self.config.loss != "a2c"

    @staticmethod
    def response_defaults(games: int) -> dict[str, Any]:
        return {"learning_rate": 0.01, "entropy": 0.2, "final_entropy": 0.01, "averaging": 0}

    def action_weights(self, batch: PolicyBatch, policy: np.ndarray, progress: float) -> np.ndarray:
        (values, positive, negative), legal = batch.estimate, as_mask(batch.legal)
        bonus = -self.config.entropy_at(progress) * log(policy) * legal
        if self.config.loss == "a2c":
            return positive + negative + bonus
        values = values + bonus  # before the regrets, so that all losses rest at the same policy
        regrets = np.maximum(advantages(policy, values), 0) * legal
        match self.config.loss:
            case "qpg":
                return values
            case "rpg":  # lowers the sum of the positive regrets; each has the gradient of -V
                return values * (regrets > 0).sum(axis=1, keepdims=True)
            case _:
                return regrets

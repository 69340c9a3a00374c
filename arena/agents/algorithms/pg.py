"""Actor-critic policy gradients: A2C (Mnih et al. 2016), and those of Srinivasan et al. (2018)."""

from typing import Any, Literal, Self

import torch
from pydantic import model_validator

from arena.agents.algorithms.common.actor_critic import (
    ActorCritic,
    EntropyBonusSettings,
    PolicyBatch,
)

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
    passes = 1, 1  # its losses hold only for the policy that played

    @property
    def critic_per_action(self) -> bool:  # type: ignore[override]
        return self.config.loss != "a2c"

    @staticmethod
    def response_defaults(games: int) -> dict[str, Any]:
        return {"learning_rate": 0.01, "entropy": 0.2, "final_entropy": 0.01, "averaging": 0}

    def loss(self, policy: Any, batch: PolicyBatch, progress: float) -> torch.Tensor:
        entropy_weight = self.config.entropy_at(progress)
        if self.config.loss == "a2c":
            gain = policy.log_prob(batch.action) * batch.advantage
            return -gain - entropy_weight * policy.entropy()
        # The entropy counts as a reward, so that all losses come to rest at the same policy.
        values = batch.action_values - entropy_weight * policy.log_probs.detach()
        state_value = (policy.probs * values).sum(dim=1, keepdim=True)
        regrets = (values - state_value).relu() * torch.from_numpy(policy.legal != 0)
        match self.config.loss:
            case "qpg":  # the policy gradient over all actions
                return -policy.expectation(values)
            case "rpg":  # the regret policy gradient
                return policy.total(regrets)
            case _:  # regret matching
                return -policy.expectation(regrets.detach())

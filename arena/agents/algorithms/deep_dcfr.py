"""Deep discounted CFR+ (Xu et al. 2025): the network adds each iteration's advantages to itself.

Its targets are its own outputs, without their negative part, plus the new advantages. So it needs
no memory of them, and tries a move again as soon as that has become good.
"""

import numpy as np

from arena.agents.algorithms.common.neural_cfr import NeuralCFR, NeuralCFRSettings, Power
from arena.agents.buffers.samples import Samples
from arena.core.settings import Share


class DeepDCFRSettings(NeuralCFRSettings):
    alpha: Power = 2.0
    """Iteration t keeps the share t ** alpha / (t ** alpha + 1) of the regrets."""
    visit_power: Share = 0.5
    """A situation's advantages count by its visits to this power. At 1 they add up as in CFR, but
    a rare situation's regrets are then so small that the network's errors hide them."""


class DeepDCFR(NeuralCFR):
    """Deep discounted CFR+: a network near an equilibrium, for short games of bluffing."""

    name = "deep-dcfr"
    Config = DeepDCFRSettings

    def learn_regrets(self, advantages: Samples, rate: float) -> float:
        regrets = self._regrets.predict(advantages.inputs, advantages.legal)
        discount = 1 / (1 + self._iterations**-self.config.alpha)
        visits = advantages.weight[:, None] / advantages.weight.mean()
        added = visits**self.config.visit_power * advantages.target
        targets = advantages._replace(target=discount * np.maximum(regrets, 0) + added)
        for _ in range(self.config.updates):
            loss = self._fit_regrets(targets, rate)
        return loss

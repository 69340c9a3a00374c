"""Deep CFR (Brown et al. 2019): a network is fitted to a memory of all iterations' advantages.

Unlike the paper's, it is trained on from one iteration to the next, and not made anew.
"""

from arena.agents.algorithms.common.neural_cfr import NeuralCFR, NeuralCFRSettings, Power
from arena.agents.buffers.samples import MergingMemory, Samples
from arena.core.spec import GameSpec
from arena.core.storage.state import attributes


class DeepCFRSettings(NeuralCFRSettings):
    alpha: Power = 1.0
    """Iteration t counts t ** alpha in the advantages."""


class DeepCFR(NeuralCFR):
    """Deep CFR: a network learns the regrets from a memory of all iterations."""

    name = "deep-cfr"
    Config = DeepCFRSettings
    _checkpointed = NeuralCFR._checkpointed | attributes("_advantages")

    def __init__(self, spec: GameSpec, config: DeepCFRSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self._advantages = MergingMemory(config.reservoir, config.alpha)

    def learn_regrets(self, advantages: Samples, rate: float) -> float:
        self._advantages.remember(advantages, self._iterations, self._rng)
        for _ in range(self.config.updates):
            loss = self._fit_regrets(self._advantages.recall(self.config.batch, self._rng), rate)
        return loss

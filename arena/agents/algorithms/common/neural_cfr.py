"""What the CFR learners with networks share. Each says how its network learns the regrets.

One network holds the regrets of all seats. A second learns the average policy alongside, so that a
run can stop at any time.
"""

import copy
from abc import abstractmethod
from typing import Annotated

import numpy as np
import torch
from pydantic import Field

from arena.agents.algorithms.common.external_sampling import most_moves, traverse
from arena.agents.buffers.samples import Memory, Samples
from arena.agents.learner import Iteration, TraversalLearner
from arena.agents.networks.architecture import Architecture, shape_of
from arena.agents.networks.distributions import Categorical
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.soap import Soap
from arena.agents.policies.discrete import NetworkPolicy
from arena.core.code.kernels import kernel
from arena.core.settings import (
    Batch,
    Passes,
    Positive,
    Power,
    Purification,
    Rows,
    Share,
    linear_decay,
)
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed, attributes
from arena.core.streams import stream, subseed
from arena.core.system.threads import ONE_THREAD, Threads
from arena.games.engines.compiled.game import CompiledGame

_AVERAGE_MOMENTUM = 0.9
_SMOOTHING = 0.03  # the share of the run over which the agent's weights are averaged
_MARGIN = 8  # on the memory, since a few deals foretell the next ones' moves badly
_GROWTH = 32  # moves more in each iteration, so that a small budget still makes many


class NeuralCFRSettings(Architecture):
    layer_norm: bool = True
    """Normalise each hidden layer."""
    moves: Batch = 65_536
    """Iterations grow until their deals take about so many moves."""
    branches: Batch = 2
    """The moves of a decision that are followed up in full. The others are played out once."""
    updates: Passes = 8
    """Of the regrets' network, in an iteration."""
    learning_rate: Positive = 0.002
    """Of that network, at the start."""
    final_learning_rate_share: Share = 0.1
    """That rate falls linearly to this share of it."""
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """Of its optimiser."""
    average_learning_rate: Positive = 0.003
    """Of the average policy's network, which has one update in an iteration. It falls to 0."""
    batch: Batch = 4096
    """Rows drawn from a memory for one update."""
    reservoir: Rows = 1_000_000
    """The rows that a memory keeps."""
    balance: Share = 0.5
    """In a batch, a situation's weight is raised to the power 1 - balance, so that rare ones count
    for more. Where situations seldom repeat, that also weakens `gamma`."""
    reward_scale: Positive = 1.0
    """Multiplies the advantages."""
    gamma: Power = 2.0
    """Iteration t counts t ** gamma in the average policy."""
    purification: Purification = 1.0
    """The agent plays by the average's probabilities to this power, as in `mccfr`."""


class NeuralCFR(Checkpointed, TraversalLearner):
    needs = ("discrete", "flat")
    _checkpointed = attributes(
        *("_optimiser", "_average_optimiser", "_smoothed", "_strategies"),
        *("_rng", "_iterations", "_deals"),
    )

    def __init__(self, spec: GameSpec, config: NeuralCFRSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self._regrets, self._average = (
            NeuralNetwork(shape_of(spec), config, subseed(seed, name), device=device)
            for name in ("regrets", "average")
        )
        self._regrets.zero_head()  # which is uniform play
        self._average.zero_head()
        self._optimiser = Soap(self._regrets, config.momentum)
        self._average_optimiser = Soap(self._average, _AVERAGE_MOMENTUM)
        self._smoothed = copy.deepcopy(self._average)
        self._strategies = Memory(config.reservoir, config.gamma)
        self._rng, self._iterations, self._deals = stream(seed, "traversals"), 0, 1

    def set_game(self, game: CompiledGame, shards: int = 1) -> None:
        self._model, self.ready = game.true_model(), True

    @torch.enable_grad()
    def iterate(
        self, progress: float, threads: Threads = ONE_THREAD, repeatable: bool = True
    ) -> Iteration:
        config, deals, losses = self.config, self._deals, {}
        advantages, strategies, moves = traverse(
            self._model, self._strategy, deals, config.branches, self._rng
        )
        self._iterations += 1
        wanted = min(config.moves, _GROWTH * self._iterations, most_moves(self._model) // _MARGIN)
        self._deals = max(1, deals * wanted // moves)
        share = linear_decay(1, config.final_learning_rate_share, progress)
        if len(advantages.weight):
            self._regrets.update_normaliser(advantages.inputs)
            scaled = advantages._replace(target=config.reward_scale * advantages.target)
            losses["regret_loss"] = self.learn_regrets(scaled, share * config.learning_rate)
        if len(strategies.weight):
            rate = linear_decay(config.average_learning_rate, 0, progress)
            losses["average_loss"] = self._learn_average(strategies, rate)
        return Iteration(deals, moves, losses)

    @abstractmethod
    def learn_regrets(self, advantages: Samples, rate: float) -> float:
        """From this iteration's advantages. Gives the last loss."""

    def snapshot(self) -> NetworkPolicy:
        policy = NetworkPolicy(self.name, self.spec, self._smoothed, 1.0)
        return policy.frozen(self.config, temperature=1 / self.config.purification)

    def _strategy(self, inputs: np.ndarray, legal: np.ndarray) -> np.ndarray:
        return regret_matching(self._regrets.predict(inputs, legal), legal)

    def _fit_regrets(self, samples: Samples, rate: float) -> float:
        """One update toward their targets."""
        errors = self._regrets(samples.inputs, samples.legal) - torch.from_numpy(samples.target)
        weights = torch.from_numpy(samples.legal * self._shares(samples)[:, None])
        self._optimiser.step(loss := (weights * errors.square()).sum(), rate)
        return loss.item()

    def _learn_average(self, strategies: Samples, rate: float) -> float:
        self._average.update_normaliser(strategies.inputs)
        self._strategies.remember(strategies, self._iterations, self._rng)
        inputs, legal, target, _ = batch = self._strategies.recall(self.config.batch, self._rng)
        policy = Categorical(self._average(inputs, legal), legal, np.arange(len(legal)))
        weights = torch.from_numpy(target * self._shares(batch)[:, None])
        self._average_optimiser.step(loss := -(weights * policy.log_probs).sum(), rate)
        self._smoothed.soft_update(self._average, 1 / (1 + _SMOOTHING * self._iterations))
        return loss.item()

    def _shares(self, samples: Samples) -> np.ndarray:
        """Of each row in a loss."""
        weights = samples.weight ** (1 - self.config.balance)
        return (weights / weights.sum()).astype(np.float32)


@kernel
def regret_matching(regrets: np.ndarray, legal: np.ndarray) -> np.ndarray:
    """In proportion to the positive ones. Where none is, the highest share all."""
    chances = np.zeros(legal.shape, np.float32)
    for row in range(len(legal)):
        best, total = -np.inf, 0.0
        for action in range(legal.shape[1]):
            best = max(best, regrets[row, action] if legal[row, action] else -np.inf)
        for action in range(legal.shape[1]):
            weight = max(regrets[row, action], 0.0) if best > 0 else regrets[row, action] == best
            chances[row, action] = weight * legal[row, action]
            total += chances[row, action]
        for action in range(legal.shape[1]):
            chances[row, action] /= total
    return chances

"""Behavioural cloning (Pomerleau 1991): predict the expert's action. It learns no reward."""

from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field

from arena.agents.learner import Learner
from arena.agents.networks.architecture import Architecture, shape_of
from arena.agents.networks.distributions import Categorical
from arena.agents.networks.features import features
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.agents.policies.continuous import ContinuousPolicy
from arena.agents.policies.discrete import NetworkPolicy
from arena.core.distinct import distinct
from arena.core.ragged import column_of, narrowed
from arena.core.settings import Batch, Passes, Positive, linear_decay
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed, attributes
from arena.core.streams import stream, subseed
from arena.irl.expert import Expert
from arena.irl.inner_solver import InnerSolver
from arena.irl.method import ImitationSettings, Method

CLONING = "cloning"
_FINAL_RATE_SHARE = 0.05


class CloningSettings(Architecture):
    learning_rate: Positive = 0.005
    """Adam's rate at the start. It falls linearly to a twentieth."""
    batch: Batch = 512
    """Moves in an update."""
    updates: Passes = 250
    """In an iteration."""
    temperature: Annotated[float, Field(ge=0)] = 1.0
    """Of the agent: 1 draws actions as often as the expert did, and 0 plays the likeliest."""


class CloningLearner(Checkpointed, Learner):
    """A network, fitted by cross-entropy; or to continuous actions by least squares."""

    name = CLONING
    Config = CloningSettings
    runner = "none"  # `Cloning` feeds it the demonstrations
    _checkpointed = attributes("_optimiser", "_rng")

    def __init__(self, spec: GameSpec, config: CloningSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self._rng = stream(seed, "cloning")
        self.network = NeuralNetwork(shape_of(spec), config, subseed(seed, "clone"), device=device)
        self._optimiser = Optimiser(self.network, 0.9)

    @torch.enable_grad()
    def update(
        self, inputs: np.ndarray, legal: np.ndarray, action: np.ndarray, progress: float
    ) -> float:
        rows = self._rng.integers(len(inputs), size=self.config.batch)
        inputs, legal, action = inputs[rows], narrowed(legal[rows]), action[rows]
        first, inverse = distinct(inputs, legal)
        outputs = self.network(inputs[first], legal[first])
        if self.spec.continuous:
            low, high = np.transpose(self.spec.action_bounds)
            target = torch.from_numpy(2 * (action - low) / np.maximum(high - low, 1e-30) - 1)
            squares = (outputs.tanh().index_select(0, torch.from_numpy(inverse)) - target).square()
            loss, reported = squares.sum(dim=1).mean() / 2, squares.mean()
        else:
            policy = Categorical(outputs, legal[first], inverse)
            loss = reported = -policy.log_prob(torch.from_numpy(column_of(legal, action))).mean()
        rate = self.config.learning_rate * linear_decay(1, _FINAL_RATE_SHARE, progress)
        self._optimiser.step(loss, rate)
        return reported.item()

    def snapshot(self) -> NetworkPolicy | ContinuousPolicy:
        if self.spec.continuous:
            return ContinuousPolicy(CLONING, self.spec, self.network).frozen(self.config)
        policy = NetworkPolicy(CLONING, self.spec, self.network, 1.0)
        return policy.frozen(self.config, self.config.temperature)


class Cloning(Method):
    """Copies the expert's choices with a network, in any game. It learns no reward."""

    Config = ImitationSettings
    usual_iterations = 20

    def __init__(
        self, config: Any, expert: Expert, learner: CloningLearner, solver: InnerSolver
    ) -> None:
        self._clone, self._demos = learner, expert.demos
        self._inputs = features(
            learner.spec, self._demos.obs, self._demos.seat[self._demos.episode]
        )
        learner.network.update_normaliser(self._inputs)
        self.agent = learner.snapshot()

    def iterate(self, number: int, progress: float) -> dict[str, float]:
        clone, moves = self._clone, (self._inputs, self._demos.legal, self._demos.action)
        losses = [clone.update(*moves, progress) for _ in range(clone.config.updates)]
        self.agent = clone.snapshot()
        return {"cloning_loss": float(np.mean(losses))}

    def state(self) -> dict[str, Any]:
        return self._clone.state()

    def restore(self, state: dict[str, Any]) -> None:
        self._clone.restore(state)
        self.agent = self._clone.snapshot()

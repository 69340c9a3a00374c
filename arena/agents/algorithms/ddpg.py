"""Deep deterministic policy gradient (Lillicrap et al. 2016), and TD3 (Fujimoto et al. 2018)."""

import copy
from typing import Annotated, Self

import numpy as np
import torch
from pydantic import Field, StrictBool, model_validator

from arena.agents.algorithms.common.action_values import ScheduleClock
from arena.agents.algorithms.common.exploration import EXPLORATIONS, Noise, NoiseName, Size
from arena.agents.buffers.replay import ReplayBuffer, ReplayBufferSettings
from arena.agents.learner import Explorer, TrajectoryLearner
from arena.agents.networks.architecture import Architecture, shape_of
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.agents.policies.continuous import ContinuousPolicy
from arena.core.errors import ArenaError
from arena.core.parts import find_part
from arena.core.policy import Moves, Turn, rescale_actions
from arena.core.settings import Batch, Momentum, Positive, Rows, Share, linear_decay
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed, attributes
from arena.core.streams import stream, subseed
from arena.envs.trajectories import Trajectories


class DDPGSettings(ReplayBufferSettings, Architecture):
    discount: Share = 0.99
    """For each further decision."""
    batch: Batch = 128
    """Rows drawn from memory for one update."""
    updates_per_decision: Annotated[float, Field(gt=0, le=100)] = 0.25
    """Updates for each decision collected."""
    warm_up: Annotated[int, Field(ge=0, le=10**9)] = 1000
    """Uniformly random decisions before the first update."""
    learning_rate: Positive = 0.001
    """Adam's rate for the policy, at the start."""
    critic_learning_rate: Positive = 0.002
    """Adam's rate for the critic, at the start."""
    final_learning_rate_share: Share = 0.1
    """Both rates fall linearly to this share of their first value."""
    momentum: Momentum = 0.9
    """Adam's first beta."""
    target_share: Annotated[float, Field(gt=0, le=1)] = 0.01
    """Tau: how far the target networks follow at each step of the policy."""
    explore: NoiseName = "gaussian(sigma=0.2)"
    """gaussian, ou, decaying or epsilon_uniform, with options."""
    twin: StrictBool = False
    """TD3: two critics, and the lower value in the target."""
    policy_delay: Annotated[int, Field(ge=1, le=1000)] = 1
    """TD3 has 2: the critic's updates for each of the policy."""
    target_noise: Size = 0.0
    """TD3 has 0.2: noise on the action in the target."""
    target_noise_clip: Size = 0.5
    """The most of that noise."""
    horizon: Rows = 100_000
    """In a loop that gives no progress: the decisions after which schedules are half way."""

    @model_validator(mode="after")
    def _no_setting_is_ignored(self) -> Self:
        if not self.target_noise:
            self.refuse_changes(["target_noise_clip"], "a target_noise above 0")
        return self


class DDPG(Checkpointed, TrajectoryLearner):
    """A deterministic policy for continuous actions, which climbs a critic learned from replay."""

    name = "ddpg"
    Config = DDPGSettings
    needs = ("continuous",)
    can_shard = True
    explorer: "NoisyPolicy"
    _checkpointed = attributes("_optimisers", "_targets", "_replay", "_rng", "_clock", "_updates")

    def __init__(self, spec: GameSpec, config: DDPGSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        critic_shape = shape_of(spec)._replace(outputs=1, extra_inputs=len(spec.actions))
        shapes = [shape_of(spec), *[critic_shape] * (1 + config.twin)]
        self._networks = [
            NeuralNetwork(shape, config, subseed(seed, f"network {at}"), device=device)
            for at, shape in enumerate(shapes)
        ]
        self._actor, *self._critics = self._networks
        self._targets = copy.deepcopy(self._networks)
        self._optimisers = [Optimiser(network, config.momentum) for network in self._networks]
        self._replay, self._rng = ReplayBuffer(spec, config), stream(seed, "replay")
        self._clock, self._updates = ScheduleClock(spec, config.horizon), 0
        self._policy = ContinuousPolicy(self.name, spec, self._actor)
        self.explorer = NoisyPolicy(self._policy, config, self._clock)

    @torch.enable_grad()
    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        self._clock.count(rows, progress)
        inputs = self._replay.add_trajectories(rows, self._rng)
        for network in self._networks:
            network.update_normaliser(inputs)
        if not self._updates:
            for target, network in zip(self._targets, self._networks, strict=True):
                target.soft_update(network, 1.0)
        updates_due = self.config.updates_by(self._clock.decisions) - self._updates
        losses = [self._update() for _ in range(updates_due)]
        return {"value_loss": sum(losses) / len(losses)} if losses else {}

    def snapshot(self) -> ContinuousPolicy:
        return self._policy.frozen(self.config)

    def final_notice(self) -> str:
        return self.config.final_notice(self.name, self._clock.decisions)

    def _update(self) -> float:
        config, progress = self.config, self._clock.progress
        batch = self._replay.sample_batch(progress, self._rng)
        target = batch["earned"] + batch["weight"] * self._next_value(batch["next_inputs"])
        low, high = np.array(self.spec.action_bounds, np.float32).T
        action = torch.from_numpy((2 * batch["action"] - low - high) / np.maximum(high - low, 1e-9))
        share = linear_decay(1, config.final_learning_rate_share, progress)
        inputs, importance = batch["inputs"], torch.as_tensor(batch.get("importance", 1))
        for critic, optimiser in zip(self._critics, self._optimisers[1:], strict=True):
            errors = critic(inputs, extra_inputs=action)[:, 0] - torch.from_numpy(target)
            critic_loss = (importance * errors.square()).mean() / 2
            optimiser.step(critic_loss, config.critic_learning_rate * share)
        self._replay.update_priorities(batch, errors.detach().numpy())
        self._updates += 1
        if self._updates % config.policy_delay == 0:
            actor_loss = -self._critics[0](inputs, extra_inputs=self._actor(inputs).tanh()).mean()
            self._optimisers[0].step(actor_loss, config.learning_rate * share)
            for follower, network in zip(self._targets, self._networks, strict=True):
                follower.soft_update(network, config.target_share)
        return errors.detach().square().mean().item()

    def _next_value(self, inputs: np.ndarray) -> np.ndarray:
        config, action = self.config, np.tanh(self._targets[0].predict(inputs))
        if config.target_noise:
            noise = config.target_noise * self._rng.standard_normal(action.shape, np.float32)
            action += noise.clip(-config.target_noise_clip, config.target_noise_clip)
        chosen = torch.from_numpy(action.clip(-1, 1))
        values = [critic.predict(inputs, extra_inputs=chosen) for critic in self._targets[1:]]
        return np.min(values, axis=0)[:, 0]


class NoisyPolicy(Explorer):
    """Uniform through the warm-up, and then the policy with its noise."""

    def __init__(
        self, policy: ContinuousPolicy, config: DDPGSettings, clock: ScheduleClock
    ) -> None:
        self.name, self.spec, self.actions = policy.name, policy.spec, policy.actions  # type: ignore[method-assign]
        self._policy, self._clock, self._warm_up = policy, clock, config.warm_up
        self._noise: Noise = find_part(EXPLORATIONS, config.explore)
        self.exploration = 0.0
        """How far its latest actions were from the policy's, where the bounds are -1 and 1."""

    def actor(self, tables: int, seats: int) -> "_NoisyActor":
        return _NoisyActor(self, np.zeros((tables, len(self._policy.spec.actions))))

    def noisy_actions(
        self, obs: np.ndarray, memory: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        if self._clock.decisions < self._warm_up:
            mean, unit = np.zeros(memory.shape), rng.uniform(-1, 1, memory.shape)
        else:
            mean = self._policy.mean(obs)[0]
            unit = self._noise.perturb(mean, memory, self._clock.progress, rng)
            if np.shape(unit) != mean.shape:
                raise ArenaError(
                    f"{type(self._noise).__name__}.perturb gave the shape {np.shape(unit)} for "
                    f"actions of the shape {mean.shape}."
                )
        self.exploration = float(abs(unit - mean).mean())
        return rescale_actions(self._policy.spec, unit)


class _NoisyActor(Checkpointed):
    _checkpointed = attributes("_memory")

    def __init__(self, policy: NoisyPolicy, memory: np.ndarray) -> None:
        self._policy, self._memory = policy, memory

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        memory = self._memory[turn.table] * ~turn.first[:, None]
        action = self._policy.noisy_actions(turn.obs, memory, rng)
        self._memory[turn.table] = memory
        return Moves.continuous(action)

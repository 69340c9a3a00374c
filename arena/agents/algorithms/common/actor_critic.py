"""What the policy-gradient learners share. Each supplies only its `loss`."""

import copy
import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from pydantic import Field, StrictBool

from arena.agents.algorithms.common.action_values import ScheduleClock
from arena.agents.algorithms.common.central_critic import (
    CentralCriticPolicy,
    RecurrentCentralCriticPolicy,
)
from arena.agents.algorithms.common.critic import Critic, CriticSettings, States
from arena.agents.algorithms.common.sequence_states import SequenceStates
from arena.agents.algorithms.common.unique_states import UniqueStates
from arena.agents.learner import TrajectoryLearner
from arena.agents.networks.architecture import shape_of
from arena.agents.networks.distributions import Categorical, gaussian
from arena.agents.networks.features import features
from arena.agents.networks.optimiser import Optimiser
from arena.agents.networks.recurrent import RecurrentNetwork
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.continuous import UNCLIPPED_ACTION, ContinuousPolicy, gaussian_shape
from arena.agents.policies.discrete import NetworkPolicy
from arena.agents.policies.recurrent import MEMORY, RecurrentPolicy
from arena.core.errors import ArenaError
from arena.core.policy import Policy
from arena.core.sampling import softmax
from arena.core.settings import Positive, Rows, Share, linear_decay
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed, attributes
from arena.core.streams import stream, subseed
from arena.envs.trajectories import Trajectories

Weight = Annotated[float, Field(ge=0)]
_TINY = 1e-30  # so that an illegal action has a finite logarithm


class ActorSettings(CriticSettings):
    learning_rate: Positive = 0.004
    """Adam's rate for the policy, at the start."""
    final_learning_rate_share: Share = 0.05
    """Both rates fall linearly to this share of their first value."""
    exploration: Share = 0.0
    """The share of uniformly random actions. The estimates allow for it."""
    averaging: Share = 0.2
    """The saved agent has a running average of the weights, over about this share of the run."""
    horizon: Rows = 1_000_000
    """In a loop that gives no progress: the decisions after which schedules are half way."""


class EntropyBonusSettings(ActorSettings):
    entropy: Weight = 0.2
    """The weight of the policy's entropy, at the start. Self-play cycles with too little."""
    final_entropy: Weight = 0.05
    """The same at the end, if that is lower."""

    standardise: StrictBool = False
    """Shift and scale each batch's advantages to a mean of 0 and a deviation of 1."""
    spread: Positive = 0.6
    """Of continuous actions at the start, where the bounds are at -1 and 1. It is learned."""

    @property
    def standardises_advantages(self) -> bool:
        return self.standardise

    def entropy_at(self, progress: float) -> float:
        return linear_decay(self.entropy, self.final_entropy, progress)


class PolicyBatch(NamedTuple):
    """The rows of one update, and their distinct situations."""

    action: torch.Tensor
    advantage: torch.Tensor
    """The return less V, times the importance ratio. With a critic of Q it is the return less Q,
    which only corrects `action_values`."""
    old_log_prob: torch.Tensor
    """Of that action, under the policy as it was before this iteration's updates."""
    inputs: Any
    """[situations, features]; or with memory, `Sequences`."""
    old_log_probs: Any = None
    """[situations, actions], where actions are discrete."""
    action_values: Any = None
    """[situations, actions]: the critic's, if it has one for each action."""


class ActorCritic(Checkpointed, TrajectoryLearner):
    """A policy network and a critic, both updated from each fresh batch."""

    is_policy_gradient = can_shard = True
    usual_rollout = 4  # a trace reaches no further than its batch
    critic_per_action = False
    """Whether its critic learns Q, a value for each action, in place of V for the situation."""
    _checkpointed = attributes(
        "_optimiser", "_average", "_critic", "_rng", "_clock", lessons="_iterations"
    )

    def __init__(self, spec: GameSpec, config: Any, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self.whole_games = config.critic_sees_all or not config.critic
        shape = gaussian_shape(spec) if spec.continuous else shape_of(spec)
        self._network = config.new_network(shape, subseed(seed, "policy"), False, device)
        self._network.zero_head()  # it starts from uniform play
        with torch.no_grad():
            if self._network.log_spread is not None:
                self._network.log_spread.fill_(math.log(config.spread))
        self._optimiser = Optimiser(self._network, config.momentum, config.max_grad_norm)
        self._critic = Critic(spec, config, seed, device, self.critic_per_action)
        self._rng = stream(seed, "minibatches")
        self._clock = ScheduleClock(spec, config.horizon)
        self._iterations = 0
        self.explorer: Any = self._new_explorer()
        self._average = copy.deepcopy(self._network)

    def _new_explorer(self) -> Policy:
        spec, config, network = self.spec, self.config, self._network
        if spec.continuous and (
            self.critic_per_action or config.exploration or config.critic_sees_all
        ):
            raise ArenaError(
                "Continuous actions explore by their spread, and cannot be valued one by one. "
                "Leave out exploration, critic_sees_all and any loss but a2c."
            )
        if isinstance(network, RecurrentNetwork):
            kind = RecurrentCentralCriticPolicy if config.critic_sees_all else RecurrentPolicy
            return kind(
                self.name, spec, network, config.exploration, self._critic.recurrent_network
            )
        if spec.continuous:
            return ContinuousPolicy(self.name, spec, network)
        explorer = CentralCriticPolicy if config.critic_sees_all else NetworkPolicy
        return explorer(self.name, spec, network, 1.0, config.exploration)

    @property
    def passes(self) -> tuple[int, int]:
        """The epochs over each batch, and the minibatches in an epoch."""
        return self.config.epochs, self.config.minibatches

    @abstractmethod
    def loss(self, policy: Any, batch: PolicyBatch, progress: float) -> torch.Tensor:
        """The loss of each row. `policy` is a `Categorical`, or else a `gaussian`."""

    def start_from(self, parent: Policy, sigma: float, rng: np.random.Generator) -> None:
        self.explorer.start_from(parent, sigma, rng)
        self._average.load_state_dict(self._network.state_dict())

    @torch.enable_grad()
    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        self._clock.count(rows, progress)
        if not len(rows):
            return {}
        rate_scale = linear_decay(1, self.config.final_learning_rate_share, self._clock.progress)
        inputs = features(self.spec, rows.all_obs, rows.all_seat)
        learn = self._learn_continuous if self.spec.continuous else self._learn_discrete
        losses = learn(rows, inputs, rate_scale)
        self._network.update_normaliser(inputs)  # last: the old policy is the one that played
        self._iterations += 1
        share = 1 / (1 + self.config.averaging * self._iterations)
        self._average.soft_update(self._network, share)
        return losses

    def _learn_discrete(
        self, rows: Trajectories, inputs: np.ndarray, rate_scale: float
    ) -> dict[str, float]:
        rows = rows.by_column()
        states = self._states(rows, inputs)
        logits, old_logits = states.forward(self._network)
        old_probs = softmax(old_logits, states.legal, 1.0, 0.0)
        estimates, losses = self._critic.estimate_and_fit(rows, states, old_probs, rate_scale)
        row_state, old_log_probs = states.inverse[: len(rows)], np.log(old_probs + _TINY)
        old_log_prob = old_log_probs.take(row_state * old_probs.shape[1] + rows.action)
        # A row of a common situation counts for less.
        by_state = np.bincount(row_state) ** -float(self.config.balance)
        weights = by_state.astype(np.float32).take(row_state)
        for update, (state_ids, row_ids, situation) in enumerate(self._parts(states, row_state)):
            legal = states.legal[state_ids]
            batch = PolicyBatch(
                action=torch.from_numpy(rows.action[row_ids]),
                advantage=torch.from_numpy(estimates.advantage[row_ids]),
                old_log_prob=torch.from_numpy(old_log_prob[row_ids]),
                inputs=states.inputs[state_ids],
                old_log_probs=torch.from_numpy(old_log_probs[state_ids]),
                action_values=torch.from_numpy(estimates.action_values[state_ids]),
            )
            if update or not isinstance(state_ids, slice):  # or else the first pass still holds
                logits = self._network(batch.inputs, legal)
            by_row = self.loss(Categorical(logits, legal, situation), batch, self._clock.progress)
            loss = by_row @ torch.from_numpy(weights[row_ids] / weights[row_ids].sum())
            self._optimiser.step(loss, self.config.learning_rate * rate_scale)
        entropy = -np.einsum("sa,sa->s", old_probs, old_log_probs)
        return losses | {"entropy": float(entropy.take(row_state).mean())}

    def _learn_continuous(
        self, rows: Trajectories, inputs: np.ndarray, rate_scale: float
    ) -> dict[str, float]:
        if UNCLIPPED_ACTION not in rows.columns:
            raise ArenaError("With continuous actions, learn needs rows of learner.explorer.")
        states = self._states(rows, inputs)
        estimates, losses = self._critic.estimate_and_fit(rows, states, None, rate_scale)
        by_row: Any = states.inputs if isinstance(states, SequenceStates) else inputs
        action = torch.tensor(rows.columns[UNCLIPPED_ACTION])
        old_outputs = torch.from_numpy(self._network.predict(by_row[: len(rows)]))
        old_log_prob = gaussian(old_outputs).log_prob(action)
        for part in states.parts(len(rows), *self.passes, self._rng):
            advantage = torch.from_numpy(estimates.advantage[part])
            batch = PolicyBatch(action[part], advantage, old_log_prob[part], by_row[part])
            policy = gaussian(self._network(batch.inputs))
            loss = self.loss(policy, batch, self._clock.progress).mean()
            self._optimiser.step(loss, self.config.learning_rate * rate_scale)
        return losses | {"spread": policy.stddev[0].mean().item()}

    def _states(self, rows: Trajectories, inputs: np.ndarray) -> States:
        if self.config.memory:
            return SequenceStates.of(rows, inputs, MEMORY)
        return UniqueStates.of(rows, inputs)

    def _parts(
        self, states: States, situation: np.ndarray
    ) -> Iterator[tuple[Any, Any, np.ndarray]]:
        """For each update: some situations, all their rows, and each row's place among them."""
        (epochs, minibatches), count = self.passes, situation.max() + 1
        if minibatches == 1:
            yield from [(slice(count), slice(None), situation)] * epochs
            return
        for part in states.parts(count, epochs, minibatches, self._rng):
            place = np.full(count, -1)
            place[part] = np.arange(len(part))
            rows = np.flatnonzero(place.take(situation) >= 0)
            yield part, rows, place.take(situation.take(rows))

    def snapshot(self) -> StoredPolicy:
        return self.explorer.frozen(self.config, network=self._average)

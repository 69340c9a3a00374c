"""Neural fictitious self-play (Heinrich and Silver 2016).

Each game, a seat plays either its best response or the average of its past best responses. The
average is what approaches an equilibrium, so it is what is evaluated and saved.

By default the best response is a softmax of values that Expected Sarsa learns, and not the paper's
greedy DQN.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
import torch
from pydantic import Field, StrictBool, model_validator

from arena.agents.algorithms.common.action_values import ScheduleClock
from arena.agents.algorithms.common.unique_states import UniqueStates
from arena.agents.algorithms.common.value_loss import mean_square, squared_error
from arena.agents.algorithms.dqn import DQN, DQNSettings
from arena.agents.buffers.buffer import ReservoirBuffer
from arena.agents.learner import Explorer, TrajectoryLearner
from arena.agents.networks.architecture import Activation, shape_of
from arena.agents.networks.distributions import Categorical
from arena.agents.networks.features import features
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.agents.policies.discrete import NetworkPolicy
from arena.core.distinct import distinct, totals
from arena.core.errors import ArenaError
from arena.core.policy import Moves, Turn
from arena.core.ragged import column_of, narrowed
from arena.core.sampling import softmax
from arena.core.settings import Batch, Momentum, Positive, Rows, Share, linear_decay
from arena.core.shards import fewest, own_share, shard_count
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed, attributes
from arena.core.streams import stream, subseed
from arena.envs.trajectories import END, Trajectories

_CLASSIC_ONLY = (
    "replay",
    "updates_per_decision",
    "target_every",
    "n_step",
    "explore",
    "warm_up",
    "priority",
)
_TUNED_FOR_SOFT = ("final_exploration", "recency", "momentum", "final_learning_rate_share", "batch")
"""A game's values for these would harm the classic form."""
_CLASSIC_DEFAULTS = {
    "learning_rate": 0.002,
    "exploration": 0.1,
    "final_exploration": 0.01,  # its random actions enter the average
    "replay": 20_000,  # a longer memory answers opponents that are gone
    "batch": 512,
}


class NFSPSettings(DQNSettings):
    activation: Activation = "gelu"
    """leaky_relu, relu, tanh or gelu. With relu, many units die in a long run."""
    learning_rate: Positive = 0.012
    """Adam's rate for the action values, at the start."""
    final_learning_rate_share: Share = 0.2
    """That rate falls linearly to this share of it. Rare situations need it to stay high."""
    momentum: Momentum = 0.7
    """Adam's first beta. It is low because the best response chases a moving opponent."""
    exploration: Share = 0.2
    """The best response's share of uniformly random actions, at the start."""
    final_exploration: Share = 0.08
    """The same at the end. With much less, the values of rare actions go stale."""
    dueling: bool = True
    """Learn a value and advantages apart."""
    horizon: Rows = 5_000_000
    """Paces the cooling. In a loop that gives no progress, schedules are half way here."""
    batch: Batch = 2048
    """Rows drawn from memory for one update."""
    response_share: Annotated[float, Field(gt=0, le=1)] = 0.2
    """The share of games in which a seat plays its best response."""
    temperature: Positive = 0.12
    """The best response is a softmax of the action values, at this temperature at the start."""
    cooling: Share = 0.2
    """It falls as (1 + decisions / horizon) ** -cooling: a colder response needs more data."""
    average_learning_rate: Positive = 0.005
    """Adam's rate for the average policy. It falls linearly to almost 0."""
    reservoir: Rows = 2_000_000
    """The best-response decisions that are kept to learn the average from."""
    recency: Annotated[float, Field(ge=0, le=10)] = 2.0
    """The n-th best response counts n ** recency in the average."""
    balance: Share = 0.5
    """In fitting: 0 weights a situation by how often it occurs, and 1 weights all alike."""
    classic: StrictBool = False
    """The paper's form: a greedy DQN is the best response, and its actions are averaged."""

    @classmethod
    def checked(
        cls, values: Mapping[str, Any], what: str, prefix: str = "", tuned: Mapping[str, Any] = {}
    ) -> Self:
        if values.get("classic") is True:
            tuned = {key: tuned[key] for key in tuned if key not in _TUNED_FOR_SOFT}
        return super().checked(values, what, prefix, tuned)

    @model_validator(mode="before")
    @classmethod
    def _defaults_by_form(cls, given: dict[str, Any]) -> dict[str, Any]:
        return _CLASSIC_DEFAULTS | given if given.get("classic") is True else given

    @model_validator(mode="after")
    def _no_setting_is_ignored(self) -> Self:
        unused = ("temperature", "cooling") if self.classic else _CLASSIC_ONLY
        self.refuse_changes(unused, f"classic={str(not self.classic).lower()}")
        return self


class NFSP(Checkpointed, TrajectoryLearner):
    """Neural fictitious self-play: approaches an equilibrium in two-seat zero-sum games."""

    name = "nfsp"
    Config = NFSPSettings
    needs = ("choices",)
    can_shard = True
    explorer: "AnticipatoryPolicy"
    _checkpointed = attributes("_response", "_optimiser", "_reservoir", "_rng", "_clock")

    def __init__(self, spec: GameSpec, config: NFSPSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self._response = (DQN if config.classic else SoftResponse)(spec, config, seed, device)
        self.whole_games = self._response.whole_games
        network = NeuralNetwork(shape_of(spec), config, subseed(seed, "average"), device=device)
        self._average = NetworkPolicy(self.name, spec, network, 1.0)
        self._optimiser = Optimiser(network, config.momentum)
        self._reservoir = ReservoirBuffer(own_share(config.reservoir), config.recency)
        self._rng = stream(seed, "reservoir")
        self._clock = ScheduleClock(spec, config.horizon)
        self.explorer = AnticipatoryPolicy(
            self._average, self._response.explorer, config.response_share
        )

    @torch.enable_grad()
    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        self._clock.count(rows, progress)
        if not len(rows):
            return {}
        losses = self._response.learn(rows, self._clock.progress)
        own = np.flatnonzero(rows.columns.get("responding", ()))
        if isinstance(self._response, SoftResponse):
            chosen = self._response.last_probabilities(own)
        else:
            column = column_of(rows.choices[own], rows.action[own])
            chosen = (column[:, None] == np.arange(self.spec.legal_width)).astype("f4")
        inputs = features(self.spec, rows.obs.take(own, axis=0), rows.seat[own])
        self._average.network.update_normaliser(inputs)
        self._reservoir.add(
            self._rng, inputs=inputs, legal=rows.choices.take(own, axis=0), chosen=chosen
        )
        if fewest(len(self._reservoir)):
            losses["average_loss"] = self._fit_average()
        return losses

    def snapshot(self) -> NetworkPolicy:
        return self._average.frozen(self.config)

    def final_notice(self) -> str:
        return (
            self.config.final_notice(self.name, self._clock.decisions)
            if self.config.classic
            else ""
        )

    def _fit_average(self) -> float:
        """One step down the cross-entropy to past best responses."""
        batch = self._reservoir.sample(own_share(self.config.batch), self._rng)
        first, situation = distinct(batch["inputs"], legal := narrowed(batch["legal"]))
        inputs, legal = batch["inputs"].take(first, axis=0), legal.take(first, axis=0)
        policy = Categorical(self._average.network(inputs, legal), legal, situation)
        chosen = totals(batch["chosen"][:, : legal.shape[1]], situation, len(first))
        weighted = chosen * np.bincount(situation)[:, None] ** -self.config.balance
        target = torch.from_numpy((weighted / weighted.sum()).astype(np.float32))
        loss = -(target * policy.log_probs).sum()
        rate = self.config.average_learning_rate * linear_decay(1, 0.01, self._clock.progress)
        self._optimiser.step(loss, rate)
        return loss.item()


class SoftResponse:
    """Expected Sarsa on each fresh batch. Thousands of tables make replay needless."""

    whole_games = False

    def __init__(self, spec: GameSpec, config: NFSPSettings, seed: int, device: str) -> None:
        self._spec, self._config = spec, config
        self._decisions = 0
        network = NeuralNetwork(
            shape_of(spec), config, subseed(seed, "values"), config.dueling, device
        )
        self._optimiser = Optimiser(network, config.momentum)
        self.explorer = NetworkPolicy("nfsp", spec, network, config.temperature, config.exploration)

    def learn(self, rows: Trajectories, progress: float) -> dict[str, float]:
        config, explorer, rows = self._config, self.explorer, rows.by_column()
        explorer.exploration = config.exploration_at(progress)[1]
        self._decisions += len(rows) * shard_count()
        age = 1 + self._decisions / config.horizon
        explorer.temperature = config.temperature * age**-config.cooling
        inputs = features(self._spec, rows.all_obs, rows.all_seat)
        states = UniqueStates.of(rows, inputs)
        explorer.network.update_normaliser(inputs)
        outputs = explorer.network(states.inputs, states.legal)
        values = outputs.detach().numpy()
        self._index = states.inverse
        self._probabilities = softmax(values, states.legal, explorer.temperature, 0)
        state_values = np.einsum("sa,sa->s", self._probabilities, values)
        next_value, continuing = state_values.take(self._index.take(rows.next)), rows.next != END
        target = config.rewards(rows) + config.discount * next_value * continuing
        situation = self._index[: len(rows)]
        loss, errors = squared_error(outputs, situation, rows.action, target, config.balance)
        self._optimiser.step(loss, config.rate_at(progress))
        return {"value_loss": mean_square(errors)}

    def last_probabilities(self, rows: np.ndarray) -> np.ndarray:
        """The response's probabilities, without exploration, in these rows of the last batch."""
        padded = np.zeros((len(rows), self._spec.legal_width), np.float32)
        padded[:, : self._probabilities.shape[1]] = self._probabilities.take(
            self._index[rows], axis=0
        )
        return padded

    def state(self) -> dict[str, Any]:
        schedules = [self._decisions, self.explorer.temperature, self.explorer.exploration]
        return {"optimiser": self._optimiser.state(), "schedules": schedules}

    def restore(self, state: dict[str, Any]) -> None:
        self._optimiser.restore(state["optimiser"])
        self._decisions, self.explorer.temperature, self.explorer.exploration = state["schedules"]


class AnticipatoryPolicy(Explorer):
    """Plays each game with the best response or with the average, as drawn at its start."""

    def __init__(
        self, average: NetworkPolicy, response: NetworkPolicy, response_share: float
    ) -> None:
        self.name, self.spec = average.name, average.spec
        self.average, self.response, self.response_share = average, response, response_share

    @property
    def exploration(self) -> float:  # type: ignore[override]
        return self.response.exploration

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        raise ArenaError(
            "NFSP's explorer draws one of two policies for each game, so a situation alone has "
            "no probabilities. Ask learner.snapshot() instead."
        )

    def actor(self, tables: int, seats: int) -> "AnticipatoryActor":
        return AnticipatoryActor(self, np.zeros((tables, seats), bool))


class AnticipatoryActor(Checkpointed):
    _checkpointed = attributes("_responding")

    def __init__(self, policy: AnticipatoryPolicy, responding: np.ndarray) -> None:
        self._policy, self._responding = policy, responding

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        place = turn.table * self._responding.shape[1] + turn.player
        new = place[np.flatnonzero(turn.first)]
        self._responding.put(new, rng.random(len(new)) < self._policy.response_share)
        responding = self._responding.take(place)
        inputs, legal = features(turn.tables.spec, turn.obs, turn.player), narrowed(turn.legal)
        first, situation = distinct(inputs, legal)
        case = situation + len(first) * responding
        counts = np.bincount(case, minlength=2 * len(first)).reshape(2, -1)
        chances = np.empty((*counts.shape, legal.shape[1]), np.float32)
        for mode, policy in enumerate((self._policy.average, self._policy.response)):
            rows = first.take(asked := np.flatnonzero(counts[mode]))
            chances[mode, asked] = policy.predict_each(
                inputs.take(rows, axis=0), legal.take(rows, axis=0)
            )
        probabilities = chances.reshape(counts.size, -1).take(case, axis=0)
        return Moves.drawn(probabilities, legal, rng, responding=responding)

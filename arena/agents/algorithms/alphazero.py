"""AlphaZero (Silver et al. 2018) with Gumbel search (Danihelka et al. 2022).

Each move of self-play is searched. The network learns the search's improved policy, and a mix of
the game's result and the search's values.
"""

import copy
import math
from typing import Annotated, Any, Self

import numpy as np
import torch
from pydantic import Field, model_validator

from arena.agents.algorithms.common.action_values import ScheduleClock
from arena.agents.algorithms.common.returns import lambda_returns
from arena.agents.buffers.buffer import Buffer
from arena.agents.learner import Explorer, TrajectoryLearner
from arena.agents.networks.architecture import Architecture, shape_of
from arena.agents.networks.distributions import Categorical
from arena.agents.networks.features import features
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.agents.networks.value_head import ValueHead
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.discrete import NetworkPolicy
from arena.agents.policies.tree_search import SearchActor, SearchAgent
from arena.agents.search.search import check_memory
from arena.core.code.kernels import kernel
from arena.core.errors import ArenaError
from arena.core.policy import Moves, Policy, Turn
from arena.core.sampling import pick
from arena.core.settings import Batch, Momentum, Positive, Rows, Share, linear_decay
from arena.core.shards import own_share
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed, attributes
from arena.core.streams import as_uniforms, hashed, stream, subseed
from arena.envs.trajectories import Trajectories

_STEADY_UPDATES = 30_000  # after which the learning rate has fallen by the root of 2
_LARGEST_UNIT = 1e6  # a payoff range beyond this says nothing about the payoffs


class AlphaZeroSettings(Architecture):
    hidden: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(max_length=32)] = (256,) * 3
    """The width of each hidden layer."""
    simulations: Annotated[int, Field(ge=0)] = 600
    """For each move of the saved agent. With 0 it is the bare network."""
    training_simulations: Annotated[int, Field(ge=2)] = 32
    """For each move of self-play."""
    considered: Annotated[int, Field(ge=2, le=2**20)] = 16
    """The most moves among which self-play's search shares its simulations."""
    opening: Annotated[int, Field(ge=0, le=1000)] = 4
    """Half of the games open with random moves, up to so many for each seat."""
    learning_rate: Positive = 0.003
    """Adam's rate, at the start."""
    final_learning_rate_share: Share = 0.02
    """That rate falls linearly to this share of it. In a long run it also falls with the root of
    the number of updates."""
    momentum: Momentum = 0.9
    """Adam's first beta."""
    batch: Batch = 256
    """Positions in an update."""
    reuse: Positive = 5
    """How often a position is learned from, on average."""
    replay: Rows = 300_000
    """The most positions that are kept."""
    window: Annotated[float, Field(gt=0, le=1)] = 0.6
    """Updates draw from this share of all positions so far, the latest."""
    trace: Share = 0.85
    """Lambda. 1 learns values from the game's result, and 0 from the search alone."""
    averaging: Share = 0.02
    """The saved agent has a running average of the weights, over about this share of the run."""
    reward_scale: Annotated[float, Field(ge=0)] = 0
    """Multiplies rewards, so that a typical payoff is about 1. With 0, the largest becomes 1."""
    reward_offset: float = 0.0
    """Is taken from each payoff, before that scaling."""
    horizon: Rows = 1_000_000
    """In a loop that gives no progress: the decisions after which schedules are half way."""

    @model_validator(mode="after")
    def _it_has_an_output_for_each_action(self) -> Self:
        self.refuse_changes(["move_inputs"], "another learner")
        return self


class GumbelExplorer(Explorer):
    """With each move it records the search's improved `policy` and its `values`.

    Those are `final` after a proof or a random move, where the game's result could only mislead.
    """

    def __init__(self, network: NetworkPolicy, config: AlphaZeroSettings) -> None:
        self.name, self.spec = network.name, network.spec
        self.network, self._config = network, config

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        """The prior."""
        return self.network.probabilities(obs, legal, player)

    def actor(self, tables: int, seats: int) -> SearchActor:
        return SearchActor(self._moves, tables, seats)

    def _moves(self, turn: Turn, seeds: np.ndarray, decisions: np.ndarray) -> Moves:
        config = self._config
        agent = SearchAgent(self.network, config.training_simulations)
        found = agent.analyse(turn, seeds, considered=config.considered)
        random = decisions < _opening_lengths(turn.game, config.opening)
        action = np.where(random, pick(turn.legal, as_uniforms(hashed(seeds, 1))), found.column)
        searched = found.policy[np.arange(len(action)), action]
        chance = np.where(random, 1 / turn.legal.sum(axis=1), searched)
        columns = {"policy": found.policy, "values": found.values, "final": random | found.proven}
        return Moves(action, chance, columns)


def _opening_lengths(games: np.ndarray, longest: int) -> np.ndarray | int:
    """From 1 to `longest` for half of the games. All seats of a game get the same."""
    return longest and hashed(games).view(np.int64) % (2 * longest) - longest + 1


class AlphaZero(Checkpointed, TrajectoryLearner):
    """AlphaZero: self-play with tree search, for games of perfect information."""

    name = "alphazero"
    Config = AlphaZeroSettings
    needs = ("discrete", "perfect")
    searches = can_shard = True
    whole_games = True
    min_games_per_table = 16
    explorer: GumbelExplorer
    _checkpointed = attributes(
        "_optimiser", "_average", "_replay", "_rng", "_clock", "_updates", "_owed"
    )

    def __init__(self, spec: GameSpec, config: AlphaZeroSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        check_memory(spec, max(config.simulations, config.training_simulations))
        self._head = ValueHead.of(spec, _value_unit(spec, config), config.reward_offset)
        shape, weights_seed = shape_of(spec, self._head), subseed(seed, "network")
        self._network = NeuralNetwork(shape, config, weights_seed, device=device)
        self._network.zero_head()
        self._average = copy.deepcopy(self._network)
        self._optimiser = Optimiser(self._network, config.momentum)
        policy = NetworkPolicy(self.name, spec, self._network, 1.0, value_head=self._head)
        self.explorer = GumbelExplorer(policy, config)
        self._replay, self._rng = Buffer(own_share(config.replay)), stream(seed, "minibatches")
        self._clock, self._updates, self._owed = ScheduleClock(spec, config.horizon), 0, 0.0
        same = np.arange(np.prod(spec.obs_shape)), np.arange(len(spec.actions))
        self._cells, self._moves = map(np.array, zip(same, *spec.symmetries, strict=True))

    def loss(self, batch: dict[str, np.ndarray]) -> tuple[torch.Tensor, torch.Tensor]:
        """The cross-entropy with the search's policy, and the squared error of the values."""
        outputs = self._network(features(self.spec, batch["obs"], batch["seat"]))
        logits, raw_values = outputs.split([len(self.spec.actions), self._head.width], dim=1)
        log_probs = Categorical(logits, batch["legal"], np.arange(len(logits))).log_probs
        values = self._head.bound * torch.tanh(raw_values / self._head.bound)
        policy_loss = -(torch.from_numpy(batch["policy"]) * log_probs).sum() / len(logits)
        value_loss = (torch.from_numpy(batch["values"]) - values).square().mean()
        return policy_loss, value_loss

    @torch.enable_grad()
    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        config, losses = self.config, []
        positions = self._clock.count(rows, progress)
        if len(rows):
            self._remember(rows)
        # Games end in bursts. In a run, an iteration makes a quarter of the updates that are owed.
        self._owed += positions * config.reuse / config.batch
        updates = int(self._owed if progress is None else self._owed / 4 + 0.75)
        self._owed -= updates
        share = linear_decay(1, config.final_learning_rate_share, self._clock.progress)
        share /= math.sqrt(1 + self._updates / _STEADY_UPDATES)
        for _ in range(updates):
            self._updates += 1
            batch = self._replay.sample_latest(own_share(config.batch), config.window, self._rng)
            policy_loss, value_loss = self.loss(self.mirrored(batch))
            self._optimiser.step(policy_loss + value_loss, config.learning_rate * share)
            self._average.soft_update(self._network, 1 / (1 + config.averaging * self._updates))
            losses.append((policy_loss.item(), value_loss.item()))
        means = np.mean(losses, axis=0).tolist() if losses else ()
        return dict(zip(("policy_loss", "value_loss"), means, strict=False))

    def mirrored(self, batch: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Each position under a random one of the board's symmetries, or under none."""
        if not self.spec.symmetries:
            return batch
        which = self._rng.integers(len(self._cells), size=len(batch["obs"]))
        obs = _reordered(batch["obs"].reshape(len(which), -1), self._cells, which)
        by_action = {
            name: _reordered(batch[name], self._moves, which) for name in ("legal", "policy")
        }
        return batch | by_action | {"obs": obs.reshape(batch["obs"].shape)}

    def snapshot(self) -> StoredPolicy:
        network = self.explorer.network.frozen(self.config, 0.0, self._average)
        return SearchAgent(network, self.config.simulations) if self.config.simulations else network

    def final_notice(self) -> str:
        if self._updates:
            return ""
        return f"{self.name} learns from finished games, and this budget was too small for that."

    def start_from(self, parent: Policy, sigma: float, rng: np.random.Generator) -> None:
        self.explorer.network.start_from(parent.without_search(), sigma, rng)
        self._average.load_state_dict(self._network.state_dict())

    def _remember(self, rows: Trajectories) -> None:
        if "policy" not in rows.columns:
            raise ArenaError(f"{self.name} learns from the moves of its own explorer only.")
        values = rows.columns["values"].copy()
        values[np.arange(len(rows)), rows.seat] = self._own_values(rows)
        self._network.update_normaliser(features(self.spec, rows.obs, rows.seat))
        self._replay.add(
            self._rng,
            obs=rows.obs,
            legal=rows.choices,
            seat=rows.seat.astype(np.int16),
            policy=rows.columns["policy"],
            values=self._head.targets(values, rows.seat),
        )

    def _own_values(self, rows: Trajectories) -> np.ndarray:
        """The search's value, mixed with what followed."""
        searched = rows.columns["values"][np.arange(len(rows)), rows.seat]
        trace = self.config.trace * ~(rows.columns["final"] | rows.truncated)
        beyond: Any = (0, len(rows.all_seat) - len(rows))  # the ends of truncated games
        padded = np.pad(searched, beyond)
        followed = lambda_returns(
            rows.reward, rows.next, padded, padded, np.pad(trace, beyond), 1.0
        )
        return searched + trace * (followed - searched)


def _value_unit(spec: GameSpec, config: AlphaZeroSettings) -> float:
    if config.reward_scale:
        return 1 / config.reward_scale
    largest = max(abs(each - config.reward_offset) for each in spec.payoff_range)
    return largest if 0 < largest <= _LARGEST_UNIT else 1.0


@kernel
def _reordered(rows: np.ndarray, orders: np.ndarray, which: np.ndarray) -> np.ndarray:
    result = np.empty_like(rows)
    for row in range(len(rows)):
        order = orders[which[row]]
        for column in range(rows.shape[1]):
            result[row, column] = rows[row, np.uint64(order[column])]
    return result

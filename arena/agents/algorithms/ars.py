"""Augmented random search (Mania, Guy and Recht 2018), for a linear policy."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, StrictBool, model_validator

from arena.agents.learner import EvolutionLearner
from arena.agents.networks.architecture import MAX_WEIGHTS
from arena.agents.networks.features import feature_count, features
from arena.agents.networks.moments import Moments
from arena.agents.policies.linear import LinearPolicy
from arena.core.code.kernels import kernel
from arena.core.errors import ArenaError
from arena.core.policy import Moves, Policy, Turn, rescale_actions
from arena.core.sampling import softmax
from arena.core.settings import Positive, Settings, Share, linear_decay
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed
from arena.core.streams import stream

Count = Annotated[int, Field(ge=1, le=10_000)]
_UPDATES_IN_A_RESPONSE = 40


class ARSSettings(Settings):
    directions: Count = 32
    """Random directions in an update. Each is tried both ways."""
    top_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The share of the directions that counts: those whose better way earned most."""
    games: Count = 32
    """Games for each way of each direction."""
    noise: Positive = 2.0
    """The size of a perturbation."""
    learning_rate: Positive = 3.0
    """The size of a step, at the start."""
    final_learning_rate_share: Share = 0.5
    """That rate falls linearly to this share of it."""
    weight_decay: Share = 0.0
    """The share of the weights that an update takes off. Very large ones drown the noise."""
    normalise: StrictBool = False
    """V2: standardise observations by their running mean and variance."""
    greedy: StrictBool = False
    """Play the best action, rather than sample from a softmax."""

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.directions * self.games > 10**6:
            raise ValueError("directions times games may be at most 1,000,000")
        return self


class ARS(EvolutionLearner):
    """Augmented random search: a linear response to fixed opponents, from whole-game payoffs."""

    name = "ars"
    Config = ARSSettings
    needs = ("flat", "unlisted")
    has_network = False
    can_shard = True
    explorer: LinearPolicy

    def __init__(self, spec: GameSpec, config: ARSSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self.trials = config.games, config.directions
        shape = len(spec.actions), feature_count(spec)
        if config.directions * shape[0] * shape[1] > MAX_WEIGHTS:
            raise ArenaError(
                f"{config.directions} directions for {spec.name} have more than {MAX_WEIGHTS:,} "
                "weights, which is the limit. Use fewer, or another learner."
            )
        self._rng = stream(seed, "directions")
        self.explorer = self._policy(np.zeros(shape), Moments.empty(shape[1]))

    @staticmethod
    def response_defaults(games: int) -> dict[str, Any]:
        directions = int(np.clip(games // 500, 8, 32))
        each = games // (2 * directions * _UPDATES_IN_A_RESPONSE)
        return {
            "directions": directions,
            "games": int(np.clip(each, 1, 1000)),
            "weight_decay": 0.02,
        }

    def start_from(self, parent: Policy, sigma: float, rng: np.random.Generator) -> None:
        if not isinstance(parent, LinearPolicy):
            raise ArenaError(f"ars can start from an ars agent only, and {parent.name} is none.")
        weights = parent.weights + sigma * rng.standard_normal(parent.weights.shape)
        self.explorer = self._policy(weights, parent.moments)

    def propose(self) -> list[Policy]:
        shape = self.config.directions, *self.explorer.weights.shape
        self._directions = self._rng.standard_normal(shape, np.float32)
        self._seen = Moments.empty(shape[-1])
        return [PerturbedPolicy(self, self.config.noise), PerturbedPolicy(self, -self.config.noise)]

    def learn_payoffs(self, payoffs: np.ndarray, progress: float) -> dict[str, float]:
        config = self.config
        kept = max(1, round(config.top_share * config.directions))
        best = np.argsort(-payoffs.max(axis=0), kind="stable")[:kept]
        plus, minus = payoffs[:, best]
        spread = payoffs[:, best].std() or 1.0
        rate = config.learning_rate * linear_decay(1, config.final_learning_rate_share, progress)
        step = rate / (kept * spread) * np.tensordot(plus - minus, self._directions[best], 1)
        weights = (1 - config.weight_decay) * self.explorer.weights + step
        moments = self.explorer.moments
        if config.normalise:
            moments = moments.plus(self._seen.of_all_shards())
        self.explorer = self._policy(weights, moments)
        return {"trial_payoff": float(payoffs.mean())}

    def act_perturbed(self, turn: Turn, size: float, rng: np.random.Generator) -> Moves:
        """The moves of the policies that lie so far along each game's direction."""
        inputs, policy = features(self.spec, turn.obs, turn.player), self.explorer
        if self.config.normalise:  # for the next update
            self._seen = self._seen.plus(Moments.of(inputs))
        logits = _logits(
            policy.moments.standardise(inputs),
            turn.legal,
            policy.weights,
            self._directions,
            turn.game % self.config.directions,
            size,
        )
        if self.spec.continuous:
            return Moves.continuous(rescale_actions(self.spec, logits))
        return Moves.drawn(softmax(logits, turn.legal, policy.temperature, 0.0), turn.legal, rng)

    def snapshot(self) -> LinearPolicy:
        return self._policy(self.explorer.weights, self.explorer.moments).made_with(self.config)

    def state(self) -> dict[str, Any]:
        return {"policy": self.explorer.contents(), "rng": self._rng.bit_generator.state}

    def restore(self, state: dict[str, Any]) -> None:
        self.explorer = LinearPolicy.from_contents(self.spec, state["policy"])
        self._rng.bit_generator.state = state["rng"]

    def _policy(self, weights: np.ndarray, moments: Moments) -> LinearPolicy:
        """Its arrays are never changed in place, so snapshots can share them."""
        samples = not (self.config.greedy or self.spec.continuous)
        return LinearPolicy(self.name, self.spec, weights, moments, float(samples))


class PerturbedPolicy(Checkpointed, Policy):
    """All directions one way, as one policy, which is its own actor."""

    name = "ars"

    def __init__(self, learner: ARS, size: float) -> None:
        self._learner, self._size = learner, size

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        raise ArenaError("A perturbed policy differs from game to game. Ask learner.snapshot().")

    def actor(self, tables: int, seats: int) -> Self:
        return self

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        return self._learner.act_perturbed(turn, self._size, rng)


@kernel(fastmath=True)
def _logits(
    inputs: np.ndarray,
    legal: np.ndarray,
    weights: np.ndarray,
    directions: np.ndarray,
    which: np.ndarray,
    size: float,
) -> np.ndarray:
    logits = np.zeros(legal.shape)
    for row in range(len(inputs)):
        for action in range(legal.shape[1]):
            if legal[row, action]:
                total = 0.0
                for at in range(inputs.shape[1]):
                    weight = weights[action, at] + size * directions[which[row], action, at]
                    total += weight * inputs[row, at]
                logits[row, action] = total
    return logits

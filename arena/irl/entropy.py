"""The reward under which a player of maximum entropy most likely plays as the expert did."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy.optimize import minimize

from arena.core.errors import ArenaError
from arena.core.settings import Passes
from arena.games.learned_rewards.function import RewardFunction
from arena.irl.expert import Expert
from arena.irl.inner_solver import InnerSolver
from arena.irl.likelihoods import Discounted, FiniteHorizon
from arena.irl.method import Discount, Method, RewardSettings
from arena.irl.tabular_demos import TabularDemos

Likelihood = Callable[[np.ndarray], tuple[float, np.ndarray]]
_MOST_CELLS = 10**8  # a policy is kept for each move of the horizon


class MaxEntropySettings(RewardSettings):
    prior: Annotated[float, Field(ge=0)] = 1e-4
    """The pull of the parameters toward 0. An expert who never errs drives them to infinity."""
    updates: Passes = 10
    """Steps of L-BFGS in an iteration."""
    tolerance: Annotated[float, Field(ge=0)] = 1e-4
    """It has settled when an iteration adds less to the log-likelihood of a game."""


class HorizonSettings(MaxEntropySettings):
    horizon: Annotated[int, Field(ge=0, le=10**6)] = 0
    """The moves of a game. 0 is twice the longest demonstration, within the game's limit."""


class CausalSettings(MaxEntropySettings):
    discount: Discount = 0.99
    """For each further move: of the expert's, the model's and the inner solver's alike."""


class _Entropy(Method):
    needs_model = True
    usual_iterations = 10
    reward: RewardFunction

    def __init__(self, config: Any, expert: Expert, learner: Any, solver: InnerSolver) -> None:
        assert expert.tabular and expert.reward
        self._config, self._tabular, self._solver = config, expert.tabular, solver
        self.reward = expert.reward
        self.agent = solver.untrained()

    @abstractmethod
    def likelihood(self, tabular: TabularDemos) -> Likelihood: ...

    def loss(self, likelihood: Likelihood, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-posterior, and its gradient."""
        form, features, prior = self.reward.form, self.reward.listed, self._config.prior
        value, grad = likelihood(form.rewards(parameters, features))
        return (
            prior * parameters @ parameters / 2 - value,
            prior * parameters - form.grad(parameters, features, grad),
        )

    def iterate(self, number: int, progress: float) -> dict[str, float]:
        """Only the parameters pass from one iteration to the next, so resuming is exact."""
        likelihood, losses = self.likelihood(self._tabular), []

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            losses.append(self.loss(likelihood, parameters))
            return losses[-1]

        options = {"maxiter": self._config.updates}
        fit = minimize(loss, self.reward.parameters, jac=True, method="L-BFGS-B", options=options)
        self.reward.parameters = fit.x
        self.settled = bool(losses[0][0] - fit.fun <= self._config.tolerance)
        self.agent = self._solver(self.reward, number)
        return {"log_likelihood": float(self._config.prior * fit.x @ fit.x / 2 - fit.fun)}


class MaxEntropy(_Entropy):
    """Maximum entropy over whole games, undiscounted, up to a horizon. It needs a world model."""

    Config = HorizonSettings

    @staticmethod
    def resolve_settings(config: Any, expert: Expert) -> Any:
        assert expert.model
        longest = int(expert.demos.length.max())
        horizon = config.horizon or max(longest, min(2 * longest, expert.model.horizon))
        if horizon < longest:
            raise ArenaError(f"irl.horizon cannot be below the longest demonstration, {longest:,}.")
        if horizon * expert.model.legal.size > _MOST_CELLS:
            raise ArenaError(
                f"A horizon of {horizon:,} moves over {expert.model.legal.size:,} pairs is past "
                f"the limit of {_MOST_CELLS:,}. Use max-causal-entropy."
            )
        return config.model_copy(update={"horizon": horizon})

    @staticmethod
    def solver_defaults(config: Any, exact: bool) -> dict[str, Any]:
        return {"discount": 1.0, "iterations": config.horizon} if exact else {}

    def likelihood(self, tabular: TabularDemos) -> Likelihood:
        return FiniteHorizon(tabular, self._config.horizon)


class MaxCausalEntropy(_Entropy):
    """Maximum causal entropy, discounted and without a horizon. It needs a world model."""

    Config = CausalSettings

    def likelihood(self, tabular: TabularDemos) -> Likelihood:
        return Discounted(tabular, self._config.discount)

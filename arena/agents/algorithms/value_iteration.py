"""Value iteration (Bellman 1957) on a game's world model."""

from functools import reduce
from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from arena.agents.learner import PlanningLearner
from arena.agents.policies.tabular import TablePolicy, table_of_states
from arena.core.errors import ArenaError, notify
from arena.core.settings import Positive, Settings, Share
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed, attributes

if TYPE_CHECKING:
    from arena.games.world_model import WorldModel

MAX_ITERATIONS = 10**9
_TIE = 1e-12  # of a value's size: what rounding may put between two equal ones


class PlanningSettings(Settings):
    discount: Share = 0.99
    """For each further move."""
    backup: Literal["greedy", "softmax", "soft"] = "greedy"
    """A state is worth its best action, a softmax policy's mean, or (soft) the log-sum-exp."""
    temperature: Positive = 1.0
    """Of softmax and soft."""
    tolerance: Positive = 1e-6
    """It has settled when an iteration moves no value by more."""
    iterations: Annotated[int, Field(ge=1, le=MAX_ITERATIONS)] = 10_000
    """It stops after so many, settled or not."""

    @model_validator(mode="after")
    def _no_setting_is_ignored(self) -> Self:
        if self.backup == "greedy":
            self.refuse_changes(["temperature"], "backup=softmax or backup=soft")
        return self


class ValueIteration(Checkpointed, PlanningLearner):
    """Value iteration: solves a one-player game that has a world model."""

    name = "value-iteration"
    Config = PlanningSettings
    usual_games = 10_000
    has_network = False
    cap_settings = ("iterations",)
    _checkpointed = attributes("values", "iterations", "settled")

    def __init__(self, spec: GameSpec, config: PlanningSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self.usual_games = config.iterations
        self._model: WorldModel | None = None

    @property
    def model(self) -> "WorldModel":
        if self._model is None:
            raise ArenaError(f"{self.name} has no model yet. Call solve(arena.world_model(game)).")
        return self._model

    @property
    def finished(self) -> bool:
        return self.settled or self.iterations >= self.config.iterations

    @property
    def action_values(self) -> np.ndarray:
        """[states, actions]: minus infinity for an illegal action."""
        ahead = (self.model.transitions @ self.values).reshape(self._rewards.shape)
        return self._rewards + self.config.discount * ahead

    @property
    def policy(self) -> np.ndarray:
        weights = self._weights(self.action_values)[1]
        return weights / weights.sum(axis=1, keepdims=True)

    def set_model(self, model: "WorldModel") -> None:
        from arena.games.world_model import WorldModel  # scipy is slow to import

        if not (isinstance(model, WorldModel) and self.spec.fits(model.spec)):
            raise ArenaError(f"This solver needs arena.world_model({self.spec.name!r}).")
        self._model, self._rewards = model, np.where(model.legal, model.rewards, -np.inf)
        self.values, self.iterations, self.settled = np.zeros(model.states), 0, False
        self.ready = True

    def solve(self, model: "WorldModel") -> Self:
        """Iterate until the values settle. It warns if it stops at its cap.

        Args:
            model: As `arena.world_model` gives it.
        """
        if final_notice := self.settle(model).final_notice():
            notify(final_notice)
        return self

    def iterate(self) -> dict[str, float]:
        config, action_values = self.config, self.action_values
        if config.backup == "greedy":
            values = _best(action_values)
        else:
            best, weights = self._weights(action_values)
            total = weights @ np.ones(weights.shape[1])
            if config.backup == "soft":
                values = best + config.temperature * np.log(total)
            else:
                values = np.einsum("sa,sa->s", weights, np.where(weights, action_values, 0)) / total
        values = np.where(self.model.over, 0, values)
        change = float(np.abs(values - self.values).max())
        self.values, self.settled = values, change <= config.tolerance
        self.iterations += 1
        return {"value_change": change}

    def lift_caps(self) -> None:
        if self.settled:
            notify("The values have settled, so further iterations would change nothing.")
        else:
            self.config = self.config.model_copy(update={"iterations": MAX_ITERATIONS})

    def final_notice(self) -> str:
        if self.settled:
            return ""
        cap = " with agent.iterations" * self.finished
        return (
            f"The values had not settled after {self.iterations:,} iterations. Allow more{cap}, "
            "or lower the discount."
        )

    def snapshot(self) -> TablePolicy:
        table = table_of_states(self.name, self.spec, self.model, self.policy)
        return table.made_with(self.config)

    def _weights(self, action_values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each state's best value, and its policy up to a factor."""
        best = _best(action_values)
        gaps = action_values - best[:, None]
        if self.config.backup == "greedy":
            return best, 1.0 * (gaps >= -_TIE * np.abs(best)[:, None])
        with np.errstate(over="ignore"):  # near a temperature of 0, minus infinity is right
            return best, np.exp(gaps / self.config.temperature)


def _best(action_values: np.ndarray) -> np.ndarray:
    return reduce(np.maximum, action_values.T)  # several times faster than max over a short axis

"""Counterfactual regret minimisation (Zinkevich et al. 2007), with the seats updated in turn.

The forms are the original, CFR+ (Tammelin 2014) and discounted CFR (Brown and Sandholm 2019).
"""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from arena.agents.algorithms.common.solvers import TabularSolver
from arena.agents.policies.tabular import TablePolicy
from arena.core.code.kernels import kernel
from arena.core.sampling import normalise_rows
from arena.core.settings import Settings
from arena.core.storage.state import attributes
from arena.games.tree import Tree

Power = Annotated[float, Field(ge=-10, le=10)]


class CFRSettings(Settings):
    variant: Literal["vanilla", "plus", "discounted"] = "plus"
    """vanilla, plus or discounted."""
    alpha: Power = 1.5
    """If discounted: iteration t keeps t ** alpha / (t ** alpha + 1) of a positive regret."""
    beta: Power = 0.0
    """The same for a negative regret."""
    gamma: Power = 2.0
    """If discounted: iteration t counts t ** gamma in the average."""

    @model_validator(mode="after")
    def _no_setting_is_ignored(self) -> Self:
        if self.variant != "discounted":
            self.refuse_changes(("alpha", "beta", "gamma"), "variant=discounted")
        return self


class CFR(TabularSolver):
    """CFR on the whole tree: solves a small two-seat zero-sum game."""

    name = "cfr"
    Config = CFRSettings
    usual_games = 2000
    _checkpointed = attributes("current", "_regrets", "_average", "_iterations")

    def set_tree(self, tree: Tree) -> None:
        super().set_tree(tree)
        self._regrets, self._average = np.zeros((2, *tree.legal.shape))
        self._iterations = np.zeros(self.spec.seats, np.int64)

    def update(self, seat: int, earned: np.ndarray) -> None:
        config, tree, states = self.config, self.tree, self.tree.states_of[seat]
        self._iterations[seat] += 1
        t = float(self._iterations[seat])
        weight, *kept = {  # of this iteration in the average; of positive and negative regrets
            "vanilla": (1.0, 1.0, 1.0),
            "plus": (t, 1.0, 0.0),
            "discounted": (t**config.gamma, 1 / (1 + t**-config.alpha), 1 / (1 + t**-config.beta)),
        }[config.variant]
        _accumulate(self._average, tree.plan(self.current), states, weight)
        _match_regrets(self.current, self._regrets, earned, states, tree.parent, tree.legal, *kept)

    def snapshot(self) -> TablePolicy:
        situations = self.situations
        average = normalise_rows(situations.summed(self._average), situations.legal)
        return situations.policy(self.name, average).made_with(self.config)


@kernel
def _accumulate(average: np.ndarray, plan: np.ndarray, states: np.ndarray, weight: float) -> None:
    actions = average.shape[1]
    for state in states:
        for action in range(actions):
            average[state, action] += weight * plan[state * actions + action]


@kernel
def _match_regrets(
    current: np.ndarray,
    regrets: np.ndarray,
    earned: np.ndarray,
    states: np.ndarray,
    parent: np.ndarray,
    legal: np.ndarray,
    positive_kept: float,
    negative_kept: float,
) -> None:
    """From the last states up: add each action's regret, and play the positive ones."""
    actions = legal.shape[1]
    for state in states[::-1]:
        value, positive, choices = 0.0, 0.0, 0
        for action in range(actions):
            value += current[state, action] * earned[state * actions + action]
        earned[parent[state]] += value
        for action in range(actions):
            if legal[state, action]:
                regret = regrets[state, action] + (earned[state * actions + action] - value)
                regrets[state, action] = regret * (positive_kept if regret > 0 else negative_kept)
                positive += max(regrets[state, action], 0)
                choices += 1
        for action in range(actions):
            share = max(regrets[state, action], 0) / positive if positive > 0 else 1 / choices
            current[state, action] = share * legal[state, action]

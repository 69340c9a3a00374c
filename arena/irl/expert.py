"""The demonstrations in one game: their features, and how far a policy is from them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from arena.core.policy import Policy
from arena.games.game import Game
from arena.games.learned_rewards.function import RewardFunction
from arena.games.world_model import optional_model
from arena.irl.demonstrations import Demonstrations
from arena.irl.tabular_demos import TabularDemos
from arena.selfplay.output.metrics import TRUE_RETURN, VALUE_LOST, Row

_MOVES_AT_ONCE = 1024


class Expert:
    def __init__(self, game: Game, demos: Demonstrations, reward: RewardFunction | None) -> None:
        """Without a `reward` there are no features."""
        self.game, self.demos, self.reward = game, demos, reward
        self.model = optional_model(game)
        self.tabular = TabularDemos(self.model, demos) if self.model else None

    def occupancy(self, policy: Policy, discount: float) -> np.ndarray:
        """[states, actions]: discounted, and from the starts that the expert had."""
        assert self.model and self.tabular
        table = self.model.table(policy) * ~self.model.over[:, None]
        visits = self.model.discounted(self.model.flow(table), discount)(self.tabular.start)
        return np.maximum(visits, 0)[:, None] * table

    def expected_features(self, discount: float) -> np.ndarray:
        assert self.reward
        if tabular := self.tabular:
            visits = tabular.model.discounted(tabular.step, discount)(tabular.start)
            counts = visits.take(tabular.model.pair // tabular.model.actions) * tabular.step
            return counts @ self.reward.listed
        return self.features_in(self.demos, discount)

    def features_in(self, games: Demonstrations, discount: float = 1.0) -> np.ndarray:
        """The mean of their sums. A move whose outcome is unknown is left out."""
        assert self.reward
        weights, following, total = discount**games.time, games.next_obs, 0
        weights[games.last[~games.complete]] = 0
        for start in range(0, len(weights), _MOVES_AT_ONCE):
            part = slice(start, start + _MOVES_AT_ONCE)
            moves = games.obs[part], games.action[part], following[part]
            total += weights[part] @ self.reward.features(*moves)
        return np.asarray(total) / len(games)

    def compare(self, policy: Policy, sample: Callable[[], Demonstrations]) -> Row:
        """For the metrics alone: it reads the game's own reward. It is exact with a model."""
        if self.game.spec.seats > 1:
            return {}
        if model := self.model:
            score, counts = self._exactly(model.flow(model.table(policy)), model.start)
        else:
            games = sample()
            score, counts = float(games.score.mean()), self.reward and self.features_in(games)
        row, (own_score, own_counts) = {TRUE_RETURN: score}, self._own
        if own_score is not None:
            row[VALUE_LOST] = own_score - score
        if self.reward:
            gap = counts - own_counts
            row["feature_distance_l2"] = float(np.linalg.norm(gap))
            row["feature_distance_linf"] = float(np.abs(gap).max())
        return row

    @cached_property
    def _own(self) -> tuple[float | None, Any]:
        """The expert's mean score and feature counts, where they are known."""
        if self.tabular:
            return self._exactly(self.tabular.step, self.tabular.start)
        score = float(self.demos.score.mean()) if self.demos.scored.all() else None
        return score, self.reward and self.features_in(self.demos)

    def _exactly(self, flow: np.ndarray, start: np.ndarray) -> tuple[float, Any]:
        assert self.model
        counts = self.model.counts(flow, start)
        return float(counts @ self.model.scores), self.reward and counts @ self.reward.listed

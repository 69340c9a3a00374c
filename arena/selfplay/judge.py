"""Evaluation during a run. It has its own tables and random streams, so learning is untouched."""

import math
from collections.abc import Sequence
from functools import cached_property

from arena.agents.entrants import RANDOM
from arena.core.policy import Policy
from arena.games.game import Game
from arena.games.tree import NoTree, Tree
from arena.tournament.exploitability import exploit_tree
from arena.tournament.round_robin import distinct_names, round_robin

EXPLOITABILITY = "exploitability"
PAYOFF = "payoff"


class Judge:
    """Exact exploitability where the game is small, and the payoff against fixed opponents.

    A run with neither is judged against random play and the game's bots.
    """

    def __init__(
        self, game: Game, opponents: Sequence[Policy], games: int, seed: int, workers: int
    ) -> None:
        self._game, self._opponents = game, opponents
        self._match = math.ceil(games / game.spec.seats), seed, workers

    def __call__(self, policy: Policy) -> dict[str, float]:
        scores, baselines = {}, self._opponents
        if self._tree:
            scores[EXPLOITABILITY] = exploit_tree(self._tree, policy).exploitability
        if self._game.spec.seats == 1:
            return {PAYOFF: self._payoff(policy), **scores}
        if not (self._tree or baselines):
            baselines = [RANDOM, *self._game.bots().values()]
        for name, baseline in zip(distinct_names(baselines), baselines, strict=True):
            scores[f"{PAYOFF}_vs_{name}"] = self._payoff(policy, baseline)
        return scores

    @cached_property
    def _tree(self) -> Tree | None:
        try:
            return self._game.tree()
        except NoTree:
            return None

    def _payoff(self, *policies: Policy) -> float:
        return round_robin(self._game, policies, *self._match)[0].mean


def scores_in(row: dict[str, float]) -> dict[str, float]:
    """The judge's part of a row of metrics."""
    return {name: row[name] for name in row if name.startswith((EXPLOITABILITY, PAYOFF))}

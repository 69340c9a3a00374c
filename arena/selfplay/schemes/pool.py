"""A scheme's frozen policies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arena.agents.networks.devices import deterministic
from arena.agents.policies.mixture import behaviour, mixed_behaviour
from arena.agents.policies.tabular import ObservedStates
from arena.core.policy import Policy
from arena.core.streams import PAYOFF_TABLE_DEALS, stream, subseed
from arena.core.system.executor import gathered
from arena.selfplay.context import TrainContext
from arena.selfplay.runners.matchmaker import Matchmaker
from arena.tournament.matches import playing

_MOST_SEQUENCES = 500_000  # each member's plan is kept
_GAMES_AT_ONCE = 2**18
_GAMES_A_TASK = 4000


class PolicyPool:
    """In a small game it keeps realisation plans, which make payoffs exact and mixing free."""

    def __init__(
        self, context: TrainContext, members: Sequence[Policy] = (), in_tasks: bool = False
    ) -> None:
        """Payoffs are played at the context's tables, or else `in_tasks` for its executor."""
        self._context, self._in_tasks, tree = context, in_tasks, context.tree
        self.tree = tree if tree and tree.legal.size <= _MOST_SEQUENCES else None
        self._states = self.tree and ObservedStates(context.spec, self.tree)
        self.members: list[Policy] = []
        self.plans: list[np.ndarray] = []
        for member in members:
            self.add(member)

    def add(self, policy: Policy) -> int:
        self.members.append(policy)
        if self.tree:
            self.plans.append(self.tree.plan(behaviour(self.tree, policy)))
        return len(self.members) - 1

    def remove(self, at: int) -> None:
        del self.members[at], self.plans[at : at + 1]

    def play_alike(self, one: int, other: int, seats: Sequence[int]) -> bool:
        """False where that cannot be known."""
        if not self.tree:
            return False
        gaps = (self.plans[one] != self.plans[other])[:-1].reshape(self.tree.legal.shape)
        return not any(gaps[self.tree.states_of[seat]].any() for seat in seats)

    def exact_payoffs(self, line_ups: np.ndarray) -> np.ndarray:
        assert self.tree
        return self.tree.values(np.array(self.plans), line_ups)

    def played_payoffs(
        self, line_ups: np.ndarray, games: int, seed: int, start: int = 0
    ) -> np.ndarray:
        """[line-ups, seats]: means over the same deals, which are numbered from `start`."""
        context = self._context
        if not self._in_tasks:
            return _payoffs(context, self.members, line_ups, games, seed, start)
        tasks, each = [], max(1, _GAMES_A_TASK // games)
        for at in range(0, len(line_ups), each):
            members, seated = np.unique(line_ups[at : at + each], return_inverse=True)
            policies = [self.members[member] for member in members]
            match = policies, seated, games, subseed(seed, f"line-ups {at}"), start
            tasks.append(context.task(context.train.tables, context.seed, _payoffs, *match))
        return np.concatenate(gathered(context.executor, tasks))

    def opponents(
        self, matchmakers: Sequence[Matchmaker]
    ) -> tuple[Sequence[Matchmaker], Sequence[Policy]]:
        """Matchmakers and their opponents. Where it can, it merges each mix into one policy."""
        tree, states, seats = self.tree, self._states, self._context.spec.seats
        independent = all(
            matchmaker.line_ups is None and len(matchmaker.weights) == seats
            for matchmaker in matchmakers
        )
        if not (tree and states and states.perfect_recall and independent):
            return matchmakers, list(self.members)
        tables = [
            states.policy("mixture", mixed_behaviour(tree, self.plans, each.weights))
            for each in matchmakers
        ]
        rows = np.eye(len(matchmakers))
        return [
            replace(each, weights=np.tile(rows[at], (seats, 1)))
            for at, each in enumerate(matchmakers)
        ], tables


def _payoffs(
    context: TrainContext,
    members: Sequence[Policy],
    line_ups: np.ndarray,
    games: int,
    seed: int,
    start: int,
) -> np.ndarray:
    rng, sums = stream(seed, "payoffs"), np.zeros(line_ups.shape)
    total, play = len(line_ups) * games, playing(context.env)
    for first in range(0, total, _GAMES_AT_ONCE):
        # In this order, the tables hold few members at a time.
        cell, deal = np.divmod(np.arange(first, min(first + _GAMES_AT_ONCE, total)), games)
        with deterministic(context.device):
            payoffs = play(members, line_ups[cell], PAYOFF_TABLE_DEALS + start + deal, rng)[0]
        np.add.at(sums, cell, payoffs)
    return sums / games

"""Evaluation during a run. It has its own tables and random streams, so learning is untouched."""

import math
from collections.abc import Sequence
from statistics import fmean
from threading import Event
from typing import NamedTuple

from arena.agents.policies.mixture import behaviour
from arena.agents.policies.uniform import RANDOM
from arena.core.policy import Policy
from arena.core.streams import stream
from arena.envs.env import Env
from arena.selfplay.action_counts import ActionCounter
from arena.selfplay.context import TrainContext
from arena.selfplay.output.metrics import EXPLOITABILITY, PAYOFF, SHAPED, Row
from arena.tournament.entries import distinct_names
from arena.tournament.exploitability import exploit_tree
from arena.tournament.line_ups import round_robin
from arena.tournament.matches import play_match, playing

_GAMES_BESIDE_A_TREE = 1000  # its exact figure is the one that counts
_WARM_UP_GAMES = 64


class _MatchResult(NamedTuple):
    payoff: float
    shaped: float
    win_rate: float
    games: int


class Evaluator:
    """The payoff against fixed opponents, and exact exploitability where the game is small.

    Self-play is evaluated against random play, and in a large game against its bots. Where the
    payoffs do not sum to zero, what the seats earn together counts too. An agent that
    searches is evaluated as its bare network, since its games would eat the budget.
    """

    def __init__(self, context: TrainContext, opponents: Sequence[Policy]) -> None:
        self._context, self._game, self._opponents = context, context.game, opponents
        self._env: Env | None = None
        self.stopped = Event()
        """It ends an evaluation in another thread, for which nobody waits any more."""

    def warm_up(self, policy: Policy) -> None:
        """Compile all that an evaluation needs, and find a broken opponent, before training."""
        self(policy, min(_WARM_UP_GAMES, self._context.train.evaluation_games))

    def __call__(self, policy: Policy, games: int = 0) -> Row:
        spec, scores, baselines = self._game.spec, {}, self._opponents
        games, policy = games or self._context.train.evaluation_games, policy.without_search()
        counters, matches = [ActionCounter(policy, spec, self.stopped)], []
        has_rivals = baselines or ((spec.zero_sum or spec.competitive) and spec.sides > 1)
        if spec.seats == 1 or not has_rivals:
            matches.append(self._play(counters, (0,) * spec.seats, games))
            scores[PAYOFF] = matches[0].payoff
            scores |= {SHAPED: matches[0].shaped} if spec.shaped else {}
        if tree := self._context.tree:
            scores[EXPLOITABILITY] = exploit_tree(tree, behaviour(tree, policy)).exploitability
        if spec.sides > 1 and not baselines:
            bots = () if tree else self._game.bots().values()
            baselines = [RANDOM, *(bot for bot in bots if not bot.costly)]
            games = min(games, _GAMES_BESIDE_A_TREE) if tree else games
        for name, baseline in zip(distinct_names(baselines), baselines, strict=True):
            counters.append(ActionCounter(baseline, spec, self.stopped))
            matches.append(self._play([counters[0], counters[-1]], spec.opposing_teams, games))
            scores[f"{PAYOFF}_vs_{name}"] = matches[-1].payoff
        return scores | {
            "win_rate": fmean(match.win_rate for match in matches[-len(baselines) :]),
            "length": sum(each.moves for each in counters) / sum(each.games for each in matches),
            **counters[0].metrics(),
        }

    def close(self) -> None:
        if self._env:
            self._env.close()

    def _play(self, policies: Sequence[Policy], teams: Sequence[int], games: int) -> _MatchResult:
        """How the first policy fares. With no rival, a win is a score that solves the game."""
        spec = self._game.spec
        if self._env is None:
            most = self._context.train.evaluation_games
            self._env = self._context.make_env(min(spec.tables_for_agents, most))
        sides, seed, earned, won, played = len(set(teams)), self._context.seed, [], [], 0
        deals, rng = range(math.ceil(games / sides)), stream(seed, "tournament")
        for line_up in round_robin(len(policies), sides, seed):
            members, own = [policies[at] for at in line_up], line_up == 0
            tally = play_match(playing(self._env), members, teams, deals, rng)
            earned += (tally.earned.sum(axis=0)[own] / len(deals)).tolist()
            played += len(deals) * sides
            if sides > 1:
                won.append(tally.ahead[:, 0].sum(axis=0)[own][:, ~own].mean() / len(deals) / sides)
            else:
                solved = tally.first > 0 if spec.solved is None else tally.first >= spec.solved
                won.append(solved.mean())
        return _MatchResult(fmean(earned), float(tally.shaped[0]) / len(deals), fmean(won), played)

"""Evaluation during a run. It has its own tables and random streams, so learning is untouched."""

import math
from collections.abc import Sequence
from statistics import fmean
from threading import Event
from typing import NamedTuple

import numpy as np

from arena.agents.policies.uniform import RANDOM
from arena.core.policy import Policy
from arena.core.streams import stream
from arena.envs.env import Env
from arena.selfplay.action_counts import ActionCounter
from arena.selfplay.best import Score
from arena.selfplay.context import TrainContext
from arena.selfplay.output.metrics import EXPLOITABILITY, LEAD, MARGIN, PAYOFF, SHAPED, Row
from arena.tournament.entries import distinct_names
from arena.tournament.line_ups import round_robin
from arena.tournament.matches import play_match, playing
from arena.tournament.statistics.crosstable import is_duel
from arena.tournament.statistics.intervals import Confidence, Means

_GAMES_BESIDE_A_TREE = 1000  # its exact figure is the one that counts
_WARM_UP_GAMES = 64
_SELECTION_SHARE = 0.5  # of an evaluation's games
_SELECTION_DEALS = 2**40  # on from the first of an evaluation's


class _MatchResult(NamedTuple):
    payoff: float
    shaped: float
    win_rate: float
    games: int
    earned: np.ndarray
    """[batches]: the sum of its payoffs in each batch of deals."""
    lead: np.ndarray
    """Likewise, less those of its rival."""
    deals: np.ndarray
    """[batches]"""


class Evaluator:
    """The payoff against fixed opponents, and exact exploitability where that is within reach.

    Self-play is evaluated against random play and the game's bots. Where the payoffs do not sum to
    zero, what the seats earn together counts too. An agent that searches is evaluated as its bare
    network, since its games would eat the budget.
    """

    def __init__(self, context: TrainContext, opponents: Sequence[Policy]) -> None:
        self._context, self._game, self._opponents = context, context.game, opponents
        self._bots = [bot for bot in self._game.bots().values() if not bot.costly]
        self._env: Env | None = None
        self._alone: dict[tuple[str, int], _MatchResult] = {}
        self.stopped = Event()
        """It ends an evaluation in another thread, for which nobody waits any more."""

    def warm_up(self, policy: Policy) -> None:
        """Compile all that an evaluation needs, and find a broken opponent, before training."""
        self(policy, min(_WARM_UP_GAMES, self._context.train.evaluation_games), warms_up=True)

    def __call__(self, policy: Policy, games: int = 0, warms_up: bool = False) -> Row:
        spec, scores, baselines = self._game.spec, {}, self._opponents
        games, policy = games or self._context.train.evaluation_games, policy.without_search()
        counters, matches = [ActionCounter(policy, spec, self.stopped)], []
        leads: Row = {}
        has_rivals = baselines or ((spec.zero_sum or spec.competitive) and spec.sides > 1)
        if spec.seats == 1 or not has_rivals:
            matches.append(self._play(counters, games))
            scores[PAYOFF] = matches[0].payoff
            scores |= {SHAPED: matches[0].shaped} if spec.shaped else {}
        if (judge := self._context.exact_judge) and (self._context.tree or not warms_up):
            scores[EXPLOITABILITY] = judge(policy).exploitability
        if spec.sides > 1 and not baselines:
            baselines = [RANDOM, *self._bots]
        for bot in () if baselines else self._bots:
            gaps = matches[0].earned - self._played_alone(bot, games).earned
            leads |= _lead_columns(bot.name, gaps, matches[0].deals)
        for name, baseline in zip(distinct_names(baselines), baselines, strict=True):
            counters.append(ActionCounter(baseline, spec, self.stopped))
            is_aside = judge and baseline is RANDOM and not self._opponents
            count = min(games, _GAMES_BESIDE_A_TREE) if is_aside else games
            matches.append(match := self._play([counters[0], counters[-1]], count))
            scores[f"{PAYOFF}_vs_{name}"] = match.payoff
            if spec.sides > 1:  # and else they are partners
                leads |= _lead_columns(name, match.lead, match.deals)
        return scores | {
            "win_rate": fmean(match.win_rate for match in matches[-len(baselines) :]),
            "length": sum(each.moves for each in counters) / sum(each.games for each in matches),
            **counters[0].metrics(),
            **leads,
        }

    def selection_score(self, policy: Policy, row: Row) -> Score | None:
        """By which the best agent is chosen, if the run has a sound measure.

        Unless that is the exact figure of this `row`, it comes from deals that no row reports.
        """
        spec, rivals = self._game.spec, self._opponents
        if spec.sides > 1 and not rivals:
            if EXPLOITABILITY in row and PAYOFF not in row:
                return Score(-row[EXPLOITABILITY], 0.0)
            if not (rivals := self._bots):
                return None
        games = math.ceil(self._context.train.evaluation_games * _SELECTION_SHARE)
        own = ActionCounter(policy.without_search(), spec, self.stopped)
        tables = [[own, rival] for rival in rivals] or [[own]]
        matches = [self._play(policies, games, _SELECTION_DEALS) for policies in tables]
        # Against fixed opponents it trains for its own payoff, whatever they get.
        sums = [each.earned if self._opponents or not rivals else each.lead for each in matches]
        means = Means.of(np.mean(sums, axis=0), matches[0].deals)
        return Score(float(means.mean), float(np.linalg.norm(means.errors)))

    def close(self) -> None:
        if self._env:
            self._env.close()

    def _played_alone(self, bot: Policy, games: int) -> _MatchResult:
        """Where there is one side, a bot plays the agent's deals by itself."""
        if (bot.name, games) not in self._alone:
            self._alone[bot.name, games] = self._play([bot], games)
        return self._alone[bot.name, games]

    def _play(self, policies: Sequence[Policy], games: int, first_deal: int = 0) -> _MatchResult:
        """How the first policy fares. With no rival, a win is a score that solves the game."""
        spec = self._game.spec
        if self._env is None:
            most = self._context.train.evaluation_games
            self._env = self._context.make_env(min(spec.tables_for_agents, most))
        teams = spec.opposing_teams if len(policies) > 1 else (0,) * spec.seats
        sides, seed, earned, rivals, won = len(set(teams)), self._context.seed, [], [], []
        deals = range(first_deal, first_deal + math.ceil(games / sides))
        rng, line_ups = stream(seed, "tournament"), round_robin(len(policies), sides, seed)
        for line_up in line_ups:
            members, own = [policies[at] for at in line_up], line_up == 0
            tally = play_match(playing(self._env), members, teams, deals, rng)
            earned += list(tally.earned.T[own])
            if sides > 1:
                rivals.append(tally.earned.T[own].mean(axis=0) - tally.earned.T[~own].mean(axis=0))
                won.append(tally.ahead[:, 0].sum(axis=0)[own][:, ~own].mean() / len(deals) / sides)
            else:
                solved = tally.first > 0 if spec.solved is None else tally.first >= spec.solved
                won.append(solved.mean())
        sums = np.mean(earned, axis=0)
        # In a duel the lead is what it wins, as in a tournament.
        lead = sums if is_duel(spec) or not rivals else np.mean(rivals, axis=0)
        payoff, shaped = float(sums.sum()) / len(deals), float(tally.shaped[0]) / len(deals)
        played = len(deals) * sides * len(line_ups)
        return _MatchResult(payoff, shaped, fmean(won), played, sums, lead, tally.deals)


def _lead_columns(rival: str, sums: np.ndarray, deals: np.ndarray) -> Row:
    """From sums by batch. One deal gives no interval."""
    means, batches = Means.of(sums, deals), int(np.count_nonzero(deals))
    margin = {MARGIN + rival: float(Confidence(batches).margin(means))} if batches > 1 else {}
    return {LEAD + rival: float(means.mean)} | margin

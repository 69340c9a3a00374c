"""Evaluation during a run. It has its own tables and random streams, so learning is untouched."""

import math
from collections.abc import Sequence

from arena.agents.entrants import RANDOM
from arena.agents.mixture import behaviour
from arena.core.policy import Policy
from arena.core.streams import stream
from arena.envs.env import Env
from arena.selfplay.config import RunConfig
from arena.selfplay.ground import Ground
from arena.selfplay.sizing import evaluation_games
from arena.tournament.entries import distinct_names
from arena.tournament.exploitability import exploit_tree
from arena.tournament.line_ups import round_robin
from arena.tournament.matches import play_match, playing

EXPLOITABILITY = "exploitability"
PAYOFF = "payoff"
SHAPED = "shaped_reward"


class Judge:
    """Exact exploitability where the game is small, and the payoff against fixed opponents.

    A run with neither is judged against random play and the game's bots. Where the payoffs do not
    sum to zero, what the seats earn together in self-play counts too.
    """

    def __init__(self, ground: Ground, opponents: Sequence[Policy], config: RunConfig) -> None:
        self._game, self._opponents, self._config = ground.game, opponents, config
        self._ground = ground
        self._games = evaluation_games(ground.spec, config.budget, config.train)
        self._env: Env | None = None

    def __call__(self, policy: Policy) -> dict[str, float]:
        spec, scores, baselines = self._game.spec, {}, self._opponents
        if spec.seats == 1 or not (spec.zero_sum or baselines):
            scores[PAYOFF], shaped = self._payoff([policy], (0,) * spec.seats)
            scores |= {SHAPED: shaped} if spec.shaped else {}
        if tree := self._ground.tree:
            scores[EXPLOITABILITY] = exploit_tree(tree, behaviour(tree, policy)).exploitability
        if spec.sides > 1 and not (tree or baselines):
            baselines = [RANDOM, *(bot for bot in self._game.bots().values() if not bot.costly)]
        for name, baseline in zip(distinct_names(baselines), baselines, strict=True):
            scores[f"{PAYOFF}_vs_{name}"] = self._payoff([policy, baseline], spec.opposed)[0]
        return scores

    def close(self) -> None:
        if self._env:
            self._env.close()

    def _payoff(self, policies: Sequence[Policy], teams: Sequence[int]) -> tuple[float, float]:
        """The first policy's, and its shaped reward."""
        if self._env is None:
            tables = min(self._game.spec.tables_for_agents, self._games)
            self._env = self._config.open_tables(self._game, tables)
        sides, seed, earned = len(set(teams)), self._config.seed, []
        deals, rng = range(math.ceil(self._games / sides)), stream(seed, "tournament")
        for line_up in round_robin(len(policies), sides, seed):
            members = [policies[at] for at in line_up]
            tally = play_match(playing(self._env), members, teams, deals, rng)
            earned += tally.earned.sum(axis=0)[line_up == 0].tolist()
        return sum(earned) / (len(earned) * len(deals)), float(tally.shaped[0]) / len(deals)


def scores_in(row: dict[str, float]) -> dict[str, float]:
    """The judge's part of a row of metrics."""
    return {name: row[name] for name in row if name.startswith((EXPLOITABILITY, PAYOFF, SHAPED))}

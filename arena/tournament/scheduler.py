"""Gets each match of a tournament: from the store, or by playing it."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache
from typing import NamedTuple

import numpy as np

from arena.core.spec import GameSpec
from arena.core.streams import EVALUATION_DEALS, stream, subseed
from arena.core.system.executor import Executor, Task, successes
from arena.core.system.threads import torch_threads
from arena.envs.collector import Collector
from arena.envs.env import Env, make
from arena.games.game import Game, GameLog
from arena.tournament.entries import Entry, LineUp
from arena.tournament.estimators.distinct_games import playing_hashed
from arena.tournament.estimators.openings import Openings
from arena.tournament.matches import MatchStats, play_match, playing
from arena.tournament.store import MatchStore

_SECONDS_AT_ONCE = 10  # between two reports of progress, by the spec's guess


class MatchConfig(NamedTuple):
    """What every match of a tournament is played under."""

    game: Game
    spec: GameSpec
    estimator: str
    deals: int
    """The most that a line-up may play."""
    seed: int
    openings: Openings | None = None
    """In a game without chance."""

    @property
    def tables(self) -> int:
        return min(self.spec.tables_for_agents, self.deals * self.spec.sides)


class MatchRunner:
    """Plays matches. One depends on who its members are, not on their names or other entrants."""

    def __init__(
        self, stack: ExitStack, config: MatchConfig, workers: int, history: GameLog | None = None
    ) -> None:
        game, spec, estimator, deals, seed, _ = self.config = config
        self._history = history
        if estimator == "aivat":
            from arena.tournament.estimators.aivat import AIVAT  # which imports torch

            self._corrected = cache(AIVAT(game, seed, deals * spec.sides).fitted)
        stack.enter_context(torch_threads(spec.threads_for_agents))
        self.env = stack.enter_context(make(game, config.tables, seed=seed, workers=workers))

    def play(
        self, members: LineUp, deals: range, advance: Callable[[int], None] = lambda _: None
    ) -> MatchStats:
        config, spec = self.config, self.config.spec
        seed = subseed(config.seed, " ".join(member.identity for member in members))
        if config.estimator == "aivat":
            play = self._corrected(members, seed)
        elif config.openings:
            play = playing_hashed(self.env, config.openings.moves, config.seed)
        else:
            play = playing(self.env, self._history)
        rng, duplicate = stream(seed, f"from {deals.start}"), config.estimator != "plain"
        at_once = max(4 * spec.tables_for_agents, int(_SECONDS_AT_ONCE * spec.games_a_second))
        return play_match(play, members, spec.teams, deals, rng, duplicate, advance, at_once)


def collect_matches(
    runner: MatchRunner,
    executor: Executor | None,
    store: MatchStore | None,
    advance: Callable[[int], None],
    line_ups: Sequence[LineUp],
    deals: range,
) -> list[MatchStats]:
    """Reads the deals that are stored, and has the runner or an executor play the rest."""
    sides, all_stats, unplayed = runner.config.spec.sides, [], []
    for at, members in enumerate(line_ups):
        stats, rest = store.read(members, deals) if store else (MatchStats.empty(sides), deals)
        advance((len(deals) - len(rest)) * sides)
        all_stats.append(stats)
        if rest:
            unplayed.append((at, members, rest))
    if executor:
        tasks = [Task(_play_remotely, (runner.config, each, rest)) for _, each, rest in unplayed]
        finished = successes(executor, tasks)
    else:
        finished = enumerate(runner.play(each, rest, advance) for _, each, rest in unplayed)
    for place, played in finished:
        at, members, rest = unplayed[place]
        if executor:
            advance(len(rest) * sides)
        if store:
            store.write(members, rest, played)
        all_stats[at] = all_stats[at].plus(played)
    return all_stats


def _play_remotely(config: MatchConfig, members: LineUp, deals: range) -> MatchStats:
    with ExitStack() as stack:
        return MatchRunner(stack, config, 0).play(members, deals)


def smoke_test(env: Env, entries: Sequence[Entry], seed: int) -> None:
    """A few moves by each entrant, so that a broken one is found before any match."""
    deal = np.array([EVALUATION_DEALS - 1])
    for entry in entries:
        collector = Collector(env, [entry], lambda *_: deal, stream(seed, "trial"), deals=deal)
        for _ in range(1 if entry.costly else env.spec.seats):
            collector.step()

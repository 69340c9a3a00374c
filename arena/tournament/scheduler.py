"""Gets each match of a tournament: from the store, or by playing it."""

from collections.abc import Callable, Iterator, Sequence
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
from arena.tournament.entries import Entry
from arena.tournament.estimators.distinct_games import playing_hashed
from arena.tournament.estimators.openings import Openings
from arena.tournament.matches import MatchStats, PlayGames, play_match, playing
from arena.tournament.store import MatchStore

_SECONDS_AT_ONCE = 10  # between two reports of progress, by the spec's guess
LineUp = tuple[Entry, ...]
"""The members of one match: an entrant for each side."""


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
        spec = self.config.spec
        seed = subseed(self.config.seed, " ".join(_identities(members)))
        return play_match(
            *(self._play_for(members, seed), members, spec.teams, deals),
            stream(seed, f"from {deals.start}"),
            self.config.estimator != "plain",
            advance,
            max(4 * spec.tables_for_agents, int(_SECONDS_AT_ONCE * spec.games_a_second)),
        )

    def _play_for(self, members: LineUp, seed: int) -> PlayGames:
        if self.config.estimator == "aivat":
            return self._corrected(members, seed)
        if self.config.openings:
            return playing_hashed(self.env, self.config.openings.moves, self.config.seed)
        return playing(self.env, self._history)


class MatchScheduler:
    """Reads the deals that are stored, and has the runner or an executor play the rest."""

    def __init__(
        self,
        config: MatchConfig,
        runner: MatchRunner,
        executor: Executor | None,
        store: MatchStore | None,
        advance: Callable[[int], None],
    ) -> None:
        self._config, self._runner, self._executor = config, runner, executor
        self._store, self._advance = store, advance

    def matches(self, line_ups: Sequence[LineUp], deals: range) -> list[MatchStats]:
        """Each line-up is sorted by its members' identities."""
        all_stats, rests = map(
            list, zip(*(self._stored(each, deals) for each in line_ups), strict=True)
        )
        unplayed = [at for at, rest in enumerate(rests) if rest]
        for place, played in self._played([(line_ups[at], rests[at]) for at in unplayed]):
            at = unplayed[place]
            if store := self._store_for(line_ups[at]):
                store.write(_identities(line_ups[at]), rests[at], played)
            all_stats[at] = all_stats[at].plus(played)
        return all_stats

    def _stored(self, members: LineUp, deals: range) -> tuple[MatchStats, range]:
        """The sums of the deals that are stored, and the deals that remain."""
        stats, store = MatchStats.empty(len(members)), self._store_for(members)
        while store and deals and (kept := store.read(_identities(members), deals)):
            self._advance((kept[1] - deals.start) * len(members))
            stats, deals = stats.plus(kept[0]), range(kept[1], deals.stop)
        return stats, deals

    def _played(self, matches: list[tuple[LineUp, range]]) -> Iterator[tuple[int, MatchStats]]:
        if not self._executor:
            yield from enumerate(self._runner.play(*match, self._advance) for match in matches)
            return
        tasks = [Task(_play_remotely, (self._config, *match)) for match in matches]
        for at, stats in successes(self._executor, tasks):
            self._advance(len(matches[at][1]) * self._config.spec.sides)
            yield at, stats

    def _store_for(self, members: LineUp) -> MatchStore | None:
        return self._store if all(member.info.hash for member in members) else None


def _identities(members: LineUp) -> list[str]:
    return [member.identity for member in members]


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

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
from arena.tournament.matches import Play, Tally, play_match, playing
from arena.tournament.store import MatchStore

_SECONDS_AT_ONCE = 10  # between two reports of progress, by the spec's guess
Members = tuple[Entry, ...]


class Terms(NamedTuple):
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


class Court:
    """Open tables. A match depends on who its members are, not on their names or company."""

    def __init__(
        self, stack: ExitStack, terms: Terms, workers: int, history: GameLog | None = None
    ) -> None:
        game, spec, estimator, deals, seed, _ = self.terms = terms
        self._history = history
        if estimator == "aivat":
            from arena.tournament.estimators.aivat import AIVAT  # which imports torch

            self._corrected = cache(AIVAT(game, seed, deals * spec.sides).fitted)
        stack.enter_context(torch_threads(spec.threads_for_agents))
        self.env = stack.enter_context(make(game, terms.tables, seed=seed, workers=workers))

    def play(
        self, members: Members, deals: range, advance: Callable[[int], None] = lambda _: None
    ) -> Tally:
        spec = self.terms.spec
        seed = subseed(self.terms.seed, " ".join(_identities(members)))
        return play_match(
            *(self._play_for(members, seed), members, spec.teams, deals),
            stream(seed, f"from {deals.start}"),
            self.terms.estimator != "plain",
            advance,
            max(4 * spec.tables_for_agents, int(_SECONDS_AT_ONCE * spec.games_a_second)),
        )

    def _play_for(self, members: Members, seed: int) -> Play:
        if self.terms.estimator == "aivat":
            return self._corrected(members, seed)
        if self.terms.openings:
            return playing_hashed(self.env, self.terms.openings.moves, self.terms.seed)
        return playing(self.env, self._history)


class Referee:
    def __init__(
        self,
        terms: Terms,
        court: Court,
        executor: Executor | None,
        store: MatchStore | None,
        advance: Callable[[int], None],
    ) -> None:
        self._terms, self._court, self._executor = terms, court, executor
        self._store, self._advance = store, advance

    def matches(self, line_ups: Sequence[Members], deals: range) -> list[Tally]:
        """Each line-up is sorted by its members' identities."""
        tallies, rests = map(
            list, zip(*(self._kept(each, deals) for each in line_ups), strict=True)
        )
        unplayed = [at for at, rest in enumerate(rests) if rest]
        for place, played in self._played([(line_ups[at], rests[at]) for at in unplayed]):
            at = unplayed[place]
            if store := self._store_for(line_ups[at]):
                store.write(_identities(line_ups[at]), rests[at], played)
            tallies[at] = tallies[at].plus(played)
        return tallies

    def _kept(self, members: Members, deals: range) -> tuple[Tally, range]:
        """And the deals that remain."""
        tally, store = Tally.empty(len(members)), self._store_for(members)
        while store and deals and (kept := store.read(_identities(members), deals)):
            self._advance((kept[1] - deals.start) * len(members))
            tally, deals = tally.plus(kept[0]), range(kept[1], deals.stop)
        return tally, deals

    def _played(self, matches: list[tuple[Members, range]]) -> Iterator[tuple[int, Tally]]:
        if not self._executor:
            yield from enumerate(self._court.play(*match, self._advance) for match in matches)
            return
        tasks = [Task(_play_apart, (self._terms, *match)) for match in matches]
        for at, tally in successes(self._executor, tasks):
            self._advance(len(matches[at][1]) * self._terms.spec.sides)
            yield at, tally

    def _store_for(self, members: Members) -> MatchStore | None:
        return self._store if all(member.record.hash for member in members) else None


def _identities(members: Members) -> list[str]:
    return [member.identity for member in members]


def _play_apart(terms: Terms, members: Members, deals: range) -> Tally:
    with ExitStack() as stack:
        return Court(stack, terms, 0).play(members, deals)


def try_out(env: Env, entries: Sequence[Entry], seed: int) -> None:
    """A few moves by each entrant, so that a broken one is found before any match."""
    deal = np.array([EVALUATION_DEALS - 1])
    for entry in entries:
        collector = Collector(env, [entry], lambda *_: deal, stream(seed, "trial"), deals=deal)
        for _ in range(1 if entry.costly else env.spec.seats):
            collector.advance()

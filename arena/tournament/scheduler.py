"""Gets each match of a tournament: from the store, or by playing it."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from arena.core.spec import GameSpec
from arena.core.streams import EVALUATION_DEALS, stream, subseed
from arena.core.system.threads import torch_threads
from arena.envs.collector import Collector
from arena.envs.env import Env, make
from arena.executors.local_jobs import Perform, Spreader
from arena.games.game import Game, GameLog
from arena.tournament.entries import Entry, LineUp
from arena.tournament.estimators.distinct_games import playing_hashed
from arena.tournament.estimators.openings import Openings
from arena.tournament.matches import MatchStats, play_match, playing
from arena.tournament.store import MatchStore

_BLOCK_SECONDS = 5  # by the spec's guess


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

    def blocks(self, deals: range) -> list[range]:
        """Each has its own random stream, so it can be played anywhere."""
        spec = self.spec
        games = max(2 * spec.tables_for_agents, int(_BLOCK_SECONDS * spec.games_a_second))
        size = math.ceil(games / spec.sides)
        return [deals[first : first + size] for first in range(0, len(deals), size)]


class MatchRunner:
    """Plays matches. One depends on who its members are, not on their names or other entrants."""

    def __init__(
        self, stack: ExitStack, config: MatchConfig, workers: int, history: GameLog | None = None
    ) -> None:
        game, spec, estimator, deals, seed, _ = self.config = config
        self.workers, self._history = workers, history
        if estimator == "aivat":
            from arena.tournament.estimators.aivat import AIVAT  # which imports torch

            self._corrected = cache(AIVAT(game, seed, deals * spec.sides).fitted)
        stack.enter_context(torch_threads(spec.threads_for_agents))
        self.env = stack.enter_context(make(game, config.tables, seed=seed, workers=workers))

    def play(self, block: tuple[LineUp, range]) -> MatchStats:
        (members, deals), config = block, self.config
        seed = subseed(config.seed, " ".join(member.identity for member in members))
        if config.estimator == "aivat":
            play = self._corrected(members, seed)
        elif config.openings:
            play = playing_hashed(self.env, config.openings.moves, config.seed)
        else:
            play = playing(self.env, self._history)
        rng, duplicate = stream(seed, f"from {deals.start}"), config.estimator != "plain"
        return play_match(play, members, config.spec.teams, deals, rng, duplicate)


def collect_matches(
    runner: MatchRunner,
    spreader: Spreader,
    store: MatchStore | None,
    advance: Callable[[int], None],
    line_ups: Sequence[LineUp],
    deals: range,
) -> list[MatchStats]:
    """Reads the deals that are stored, and has the runner or other jobs play the rest."""
    config, all_stats, unplayed = runner.config, [], []
    sides = config.spec.sides
    for members in line_ups:
        stats, rest = store.read(members, deals) if store else (MatchStats.empty(sides), deals)
        advance((len(deals) - len(rest)) * sides)
        all_stats.append(stats)
        unplayed.append(rest)
    blocks = [
        [(members, block) for block in config.blocks(rest)]
        for members, rest in zip(line_ups, unplayed, strict=True)
    ]
    sums = [MatchStats.empty(sides)] * len(line_ups)
    for at, place, played in spreader.results(blocks, runner.play, partial(_opened, config)):
        advance(len(blocks[at][place][1]) * sides)
        sums[at] = sums[at].plus(played)
        if place == len(blocks[at]) - 1:
            if store:
                store.write(line_ups[at], unplayed[at], sums[at])
            all_stats[at] = all_stats[at].plus(sums[at])
    return all_stats


@contextmanager
def _opened(config: MatchConfig) -> Iterator[Perform]:
    with ExitStack() as stack:
        yield MatchRunner(stack, config, 0).play


def smoke_test(env: Env, entries: Sequence[Entry], seed: int) -> None:
    """A few moves by each entrant, so that a broken one is found before any match."""
    deal = np.array([EVALUATION_DEALS - 1])
    for entry in entries:
        collector = Collector(env, [entry], lambda *_: deal, stream(seed, "trial"), deals=deal)
        for _ in range(1 if entry.costly else env.spec.seats):
            collector.step()

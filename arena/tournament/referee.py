"""Gets each match of a tournament: from the store, or by playing it."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from arena.agents.mixture import behaviour
from arena.core.spec import GameSpec
from arena.core.streams import EVALUATION_DEALS, stream, subseed
from arena.envs.collector import Collector
from arena.envs.env import Env
from arena.games.tree import Tree
from arena.tournament.entries import Entry
from arena.tournament.matches import Play, Tally, exact_match, play_match
from arena.tournament.store import MatchStore

_SECONDS_AT_ONCE = 10  # between two reports of progress, by the spec's guess


class Referee:
    """A match depends on who its members are, and not on their names, order or company."""

    def __init__(
        self,
        spec: GameSpec,
        play_for: Callable[[tuple[Entry, ...], int], Play],
        duplicate: bool,
        seed: int,
        store: MatchStore | None,
        advance: Callable[[int], None],
    ) -> None:
        """`play_for(members, seed)` is asked once for each line-up that has games to play."""
        self._spec, self._play_for, self._duplicate = spec, cache(play_for), duplicate
        self._seed, self._store, self._advance = seed, store, advance

    def match(self, members: tuple[Entry, ...], deals: range) -> Tally:
        """`members` are sorted by their identity."""
        spec, identities = self._spec, [member.identity for member in members]
        store = self._store if all(member.record.hash for member in members) else None
        tally, seed = Tally.empty(spec.sides), subseed(self._seed, " ".join(identities))
        while store and deals and (kept := store.read(identities, deals)):
            self._advance((kept[1] - deals.start) * spec.sides)
            tally, deals = tally.plus(kept[0]), range(kept[1], deals.stop)
        if not deals:
            return tally
        played = play_match(
            *(self._play_for(members, seed), members, spec.teams, deals),
            stream(seed, f"from {deals.start}"),
            self._duplicate,
            self._advance,
            max(4 * spec.tables_for_agents, int(_SECONDS_AT_ONCE * spec.games_a_second)),
        )
        if store:
            store.write(identities, deals, played)
        return tally.plus(played)


def try_out(env: Env, entries: Sequence[Entry], seed: int) -> None:
    """A few moves by each entrant, so that a broken one is found before any match."""
    deal = np.array([EVALUATION_DEALS - 1])
    for entry in entries:
        collector = Collector(env, [entry], lambda *_: deal, stream(seed, "trial"), deals=deal)
        for _ in range(1 if entry.costly else env.spec.seats):
            collector.advance()


def exact_matches(
    tree: Tree, entries: Sequence[Entry], line_ups: np.ndarray, teams: Sequence[int]
) -> list[Tally]:
    plans = [tree.plan(entry.blamed(behaviour, tree, entry.policy)) for entry in entries]
    return [exact_match(tree, [plans[at] for at in line_up], teams) for line_up in line_ups]

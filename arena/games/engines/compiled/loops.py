"""The loops that run any game's rules over a batch of tables."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from arena.core.step import IDLE, OVER
from arena.games.engines.compiled.chance import MAX_LISTED_DRAWS, next_outcome, stream_of
from arena.games.engines.compiled.compiler import borrowed, compile_loop
from arena.games.engines.compiled.rules import Bot, Rules

PROGRESS = np.dtype([("game", np.int64), ("stream", np.uint64), ("moves", np.int64)])
"""What is kept beside each table."""

DEAL = -1
"""The action by which `expand` turns a blank table into every deal."""


class Loops(NamedTuple):
    deal: Callable[..., None]
    act: Callable[..., None]
    show: Callable[..., None]
    observe: Callable[..., None]
    expand: Callable[..., int]
    amounts: Callable[..., None]


def compile_rules(rules: Rules, layout: np.dtype, listed: bool) -> Loops:
    deal, act, observe, legal, amounts, *_ = rules

    def deal_all(
        tables: np.ndarray,
        progress: np.ndarray,
        chances: np.ndarray,
        blank: np.ndarray,
        key: np.uint64,
        which: np.ndarray,
        games: np.ndarray,
    ) -> None:
        chance = chances[0]
        for at in which:
            progress[at].game, progress[at].moves = games[at], 0
            if games[at] == IDLE:  # its last game stays on the table, to be viewed
                tables[at].player = OVER
            else:
                tables[at] = blank[0]
                chance.stream = stream_of(key, games[at])
                deal(tables[at], chance)
                progress[at].stream = chance.stream

    def act_all(
        tables: np.ndarray,
        progress: np.ndarray,
        chances: np.ndarray,
        move_limit: int,
        actions: np.ndarray,
        rewards: np.ndarray,
        terminated: np.ndarray,
        truncated: np.ndarray,
    ) -> None:
        chance, rewards = chances[0], borrowed(rewards)
        for at in range(len(tables)):
            if progress[at].game != IDLE:
                chance.stream = progress[at].stream
                act(tables[at], actions[at], chance, rewards[at])
                progress[at].stream = chance.stream
                progress[at].moves += 1
                terminated[at] = tables[at].player == OVER
                truncated[at] = (tables[at].player != OVER) & (progress[at].moves >= move_limit)

    def show_all(tables: np.ndarray, obs: np.ndarray, mask: np.ndarray, player: np.ndarray) -> None:
        obs, mask = borrowed(obs), borrowed(mask)
        for at in range(len(tables)):
            player[at] = tables[at].player
            if player[at] != OVER:
                if len(obs):
                    observe(tables[at], player[at], obs[at])
                if listed:  # a constant, so only one branch is compiled
                    _into_slots(mask[at], legal(tables[at], mask[at]))
                else:
                    legal(tables[at], mask[at])

    def observe_all(tables: np.ndarray, obs: np.ndarray) -> None:
        for at in range(len(tables)):
            for seat in range(obs.shape[1]):
                observe(tables[at], seat, obs[at, seat])

    def bound_all(tables: np.ndarray, which: np.ndarray, bounds: np.ndarray) -> None:
        for row, at in enumerate(which):
            if tables[at].player != OVER:
                bounds[row, 0], bounds[row, 1] = amounts(tables[at])  # type: ignore[misc]

    def expand_all(
        tables: np.ndarray,
        chances: np.ndarray,
        parents: np.ndarray,
        actions: np.ndarray,
        limit: int,
        children: np.ndarray,
        rewards: np.ndarray,
        probability: np.ndarray,
        source: np.ndarray,
    ) -> int:
        """Play each (parent, action) under every chance outcome, and count the children.

        Children that do not fit share the last row. The count stops once it is past `limit`.
        """
        chance, count = chances[0], 0
        for pair in range(len(parents)):
            more = True
            while more:
                at = min(count, len(children) - 1)
                children[at], source[at], chance.draws = tables[parents[pair]], pair, 0
                if actions[pair] == DEAL:
                    deal(children[at], chance)
                else:
                    act(children[at], actions[pair], chance, rewards[at])
                count += 1
                if count > limit or chance.draws > MAX_LISTED_DRAWS:
                    return limit + 1
                for place in range(chance.draws):
                    probability[at] /= chance.sizes[place]
                more = next_outcome(chance)
        return count

    return Loops(
        deal=compile_loop(deal_all, layout),
        act=compile_loop(act_all, layout, changed=2),
        show=compile_loop(show_all, layout),
        observe=compile_loop(observe_all, layout),
        expand=compile_loop(expand_all, layout, changed=2),
        amounts=compile_loop(bound_all, layout),
    )


def _into_slots(ids: np.ndarray, count: int) -> None:
    """An insertion sort, because rules list their moves nearly in order."""
    for at in range(count):
        slot, place = ids[at] + 1, at
        while place and ids[place - 1] > slot:
            ids[place], place = ids[place - 1], place - 1
        ids[place] = slot


def compile_bot(bot: Bot, layout: np.dtype, listed: bool) -> Callable[..., None]:
    def weigh_all(
        blank: np.ndarray, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray
    ) -> None:
        obs, legal, weights = borrowed(obs), borrowed(legal), borrowed(weights)
        for at in range(len(obs)):
            bot(blank[0], obs[at], legal[at], weights[at])

    def weigh_lists(
        blank: np.ndarray, obs: np.ndarray, slots: np.ndarray, weights: np.ndarray
    ) -> None:
        for at in range(len(obs)):
            count = np.count_nonzero(slots[at])
            if count:
                bot(blank[0], obs[at], slots[at, :count].astype(np.int64) - 1, weights[at, :count])

    return compile_loop(weigh_lists if listed else weigh_all, layout)

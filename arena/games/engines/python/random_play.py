"""Measuring a Python game by a short spell of random play."""

import math
import random
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

import numpy as np

from arena.core.step import OVER
from arena.games.engines.python.table import PythonTable
from arena.games.presets.multiplayer import Traits


def survey(new_table: Callable[[], PythonTable], seats: int, moves: int) -> Traits:
    """Play about so many moves. No clock is read, so a game's defaults are the same everywhere."""
    with closing(new_table()) as table:
        games: list[_Playout] = []
        while (left := moves - sum(len(game.shown) for game in games)) > 0 and len(games) < 100:
            games.append(_play(table, seats, len(games), left if games else 2 * moves))
        again = _play(table, seats, 0, min(len(games[0].shown), moves // 4))
    whole = [game for game in games if game.over] or games
    return Traits(
        moves=float(np.mean([len(game.shown) for game in whole])),
        payoff=math.sqrt(np.mean([game.payoffs**2 for game in whole])) or 1.0,
        truncates=any(game.truncated for game in whole),
        replayable=again.shown == games[0].shown[: len(again.shown)],
    )


class _Playout(NamedTuple):
    shown: list[int]
    """A hash of each observation."""
    payoffs: np.ndarray
    over: bool
    truncated: bool


def _play(table: PythonTable, seats: int, seed: int, limit: int) -> _Playout:
    rng, payoffs = random.Random(seed), np.zeros(seats)
    shown: list[int] = []
    table.deal(seed)
    while table.player != OVER and len(shown) < limit:
        shown.append(hash(np.asarray(table.observe(table.player)).tobytes()))
        earned = table.act(rng.choice(sorted(table.legal())))
        payoffs += 0 if earned is None else np.asarray(earned)
    over = table.player == OVER
    return _Playout(shown, payoffs, over, over and bool(table.truncated or table.truncated_seats()))

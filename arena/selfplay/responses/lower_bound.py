"""What exploiters win from an entrant on fresh deals, which bounds its exploitability."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from arena.core.policy import Policy
from arena.core.streams import EVALUATION_DEALS, stream
from arena.core.system.progress import counting
from arena.core.system.threads import torch_threads
from arena.envs.env import Env, make
from arena.envs.workers.tables import default_workers
from arena.executors.local_jobs import Perform, Spreader
from arena.games.game import Game
from arena.tournament.entries import Entry, may_keep_notes
from arena.tournament.exploitability import Bound, Exploitability
from arena.tournament.matches import BATCHES, playing
from arena.tournament.statistics.intervals import Confidence, Means

_BLOCK_DEALS = 5 * BATCHES  # each block has its own random stream, so it can be played anywhere


class Exploiter(NamedTuple):
    method: str
    games: int
    """That measure it."""
    player: Policy | tuple[Any, Any]
    """A trained policy; or the class of one of the game's own exploiters, and its options."""


def lower_bound(
    game: Game,
    entry: Entry,
    exploiters: Sequence[Exploiter],
    seed: int,
    workers: int | None,
    jobs: int | None,
    progress: bool,
) -> Exploitability:
    """By the method whose interval starts highest. Intervals are widened for picking the best."""
    spec, results = game.spec, []
    tables = min(spec.tables_for_agents, _BLOCK_DEALS)
    if workers is None:
        workers = default_workers(game, tables, exploiters[0].games / spec.games_a_second, jobs)
    with Spreader(1 if workers or (jobs is None and may_keep_notes([entry])) else jobs) as spreader:
        for exploiter in exploiters:
            deals = range(math.ceil(exploiter.games / spec.seats))
            blocks = [deals[first : first + _BLOCK_DEALS] for first in deals[::_BLOCK_DEALS]]
            opener = partial(_opened, game, entry, exploiter, seed, tables, workers)
            sums, games = np.zeros((2, BATCHES, spec.seats)), len(deals) * spec.seats
            title = f"Measuring ({exploiter.method})"
            with opener() as here, counting(title, 2 * games, progress) as advance:
                for _, place, more in spreader.results([blocks], here, opener):
                    sums += more
                    advance(2 * len(blocks[place]) * spec.seats)
            results.append(_bound(game, exploiter.method, sums, len(deals), len(exploiters)))
    best, by_seat, gained = max(results, key=lambda result: result[0].low)
    mean, low, high = (max(0.0, figure) for figure in (best.mean, best.low, best.high))
    return Exploitability(
        *(spec.seats * mean, mean, False, tuple(by_seat.tolist()), tuple(gained.tolist())),
        *(best.method, low, high, [bound for bound, _, _ in results]),
    )


def _bound(
    game: Game, method: str, sums: np.ndarray, deals: int, methods: int
) -> tuple[Bound, np.ndarray, np.ndarray]:
    """Also gives each seat's value under the entrant's own play, and the exploiter's gain there."""
    spec, counts = game.spec, deals // BATCHES + (np.arange(BATCHES) < deals % BATCHES)
    won, values = (Means.of(each, counts.astype(float)) for each in sums)
    if spec.zero_sum and spec.seats > 1:  # the true values are known to sum to 0
        values = Means(*(each - each.mean(axis=-1, keepdims=True) for each in values))
    gains = Means(*map(np.subtract, won, values))
    gain = Means(*(each.mean(axis=-1) for each in gains))
    margin = float(Confidence(min(deals, BATCHES), methods).margin(gain))
    mean, widest = float(gain.mean), float(np.ptp(spec.payoff_range))
    low, high = max(mean - margin, -widest), min(mean + margin, widest)
    return Bound(method, mean, low, high, deals * spec.seats), values.mean, gains.mean


@contextmanager
def _opened(
    game: Game, entry: Entry, exploiter: Exploiter, seed: int, tables: int, workers: int
) -> Iterator[Perform]:
    """For a block it gives [2, batches, seats]: the exploiter's sums, and the entrant's."""
    spec = game.spec
    with (
        make(game, tables, seed=seed, workers=workers) as env,
        torch_threads(spec.threads_for_agents),
    ):
        exploiting: Callable[..., np.ndarray]
        if isinstance(exploiter.player, Policy):
            exploiting = partial(_payoffs, env, entry, exploiter.player)
        else:
            (kind, options), asked = (
                exploiter.player,
                entry if entry.has_plain_actor else entry.policy,
            )
            exploiting = kind(game, asked, seed, options).play

        def summed(block: range) -> np.ndarray:
            rng, deals = stream(seed, f"exploit from {block.start}"), np.array(block)
            sums = np.zeros((2, BATCHES, spec.seats))
            for own, play in zip(
                sums, (exploiting, partial(_payoffs, env, entry, entry)), strict=True
            ):
                for seat in range(spec.seats):
                    won = play(seat, EVALUATION_DEALS + deals, rng)
                    own[:, seat] = np.bincount(deals % BATCHES, won, BATCHES)
            return sums

        yield summed


def _payoffs(
    env: Env, entry: Entry, policy: Policy, seat: int, deals: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """What the policy earns in this seat, against the entrant in all others."""
    seating = np.tile(np.arange(env.spec.seats) == seat, (len(deals), 1))
    return playing(env)([entry, policy], seating, deals, rng)[0][:, seat]

"""A prediction for 16 cores and for 10 machines, from 16 shards that take turns on one core.

Between two sums the slowest shard sets the pace. Cores that slow each other down, through their
caches or their clock, are not in the prediction.
"""

import argparse
import time
from contextlib import closing
from unittest.mock import patch

import greenlet
import numpy as np
from measuring import apart, describe_machine, spread
from training_limit import iterations

from arena.core.system import executor
from arena.core.system.threads import Threads, torch_threads
from arena.games.catalog import find_game
from arena.selfplay.budget import Budget
from arena.selfplay.plan import plan_run
from arena.selfplay.trainer import Trainer

GAMES = {"nolimit-holdem": 3e6, "doudizhu": 20_000, "connect-four": 8000, "leduc": 2e6}
"""And the games before the measurement, in which the tables fall out of step."""
SHARDS, SECONDS = 16, 5
PASSES = 3  # of a job over a vector in a sum: in, its slice of all, and out
BARRIERS = 50e-6  # seconds for a sum. This and the next two are assumed.
RAY_CALL, NETWORK = 2e-3, 1.25e9  # seconds, and bytes a second to and from the driver


def started(game, seed, jobs):
    agent = "nfsp" if game == "leduc" else None  # whose default has no shards
    choices = agent, None, (), Budget("seconds", 3600), seed, {}, "cpu", 0
    trainer = Trainer(plan_run(find_game(game), *choices, jobs=jobs))
    while trainer.games < GAMES[game]:
        trainer.run_iteration()
    return closing(trainer)


def traced(trainer):
    """The seconds of each shard's turns, and the seconds and the bytes of each sum."""
    turns, sums, last, add = [], [], [time.perf_counter()], executor.added

    def lap():
        last[0], before = time.perf_counter(), last[0]
        return last[0] - before

    def switched(event, pair):
        seconds = lap()
        turns.extend([seconds] * (pair[0].parent is not None))

    def added(vectors):
        lap()
        total = add(vectors)
        sums.append((lap(), total.nbytes))
        return total

    def mapped(threads, work, items):  # the shards of mccfr
        results = []
        for item in items:
            lap()
            results.append(work(item))
            turns.extend([lap()] * (len(items) == SHARDS))
        return results

    greenlet.settrace(switched)
    with patch.object(executor, "added", added), patch.object(Threads, "map", mapped):
        games, start = trainer.games, time.perf_counter()
        each, _ = iterations(trainer, SECONDS)
        whole = time.perf_counter() - start
    greenlet.settrace(None)
    return np.reshape(turns, (-1, SHARDS)), sums, whole, whole / each, trainer.games - games


def predicted(game, seed):
    with torch_threads(1):
        with started(game, seed, 1) as trainer:
            alone = iterations(trainer, SECONDS)[1]
        with started(game, seed, SHARDS) as trainer:
            turns, sums, whole, count, games = traced(trainer)
    adding, sent = np.reshape(sums, (-1, 2)).sum(axis=0)
    serial = whole - turns.sum() - adding
    working = turns.max(axis=1).sum() + serial
    here = working + PASSES * adding / SHARDS + BARRIERS * len(sums)
    there = working + adding + RAY_CALL * len(sums) + 2 * SHARDS * sent / NETWORK
    figures = 100 * serial / whole, len(sums) / count, sent / count / 1e3
    return *figures, games / here / alone, games / there / alone


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=list(GAMES))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    describe_machine("torch", "numba")
    for game in options.games:
        runs = [apart(predicted, game, seed) for seed in range(options.seeds)]
        serial, sums, sent, cores, machines = zip(*runs, strict=True)
        print(
            f"{game}: {spread(serial, '.2f')}% is serial; a call has {spread(sums)} sums, of "
            f"{spread(sent)} kB from each shard. Predicted: {spread(cores, '.1f')}x on 16 cores, "
            "where the target is 10"
            + f"; {spread(machines, '.1f')}x for 16 jobs on 10 machines"
            * any(sums),
            flush=True,
        )

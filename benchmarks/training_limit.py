"""Default training beside its limit: the time that its matrix products alone would take."""

import argparse
import time
import timeit
from contextlib import closing
from functools import partial
from unittest.mock import patch

import torch
from measuring import apart, describe_machine, spread
from numba import njit

from arena.agents.networks.cpu_kernels.products import add_product
from arena.agents.networks.cpu_kernels.sequential import CompiledSequential
from arena.core.code.vectors import aligned
from arena.core.system.threads import torch_threads
from arena.games.catalog import find_game
from arena.selfplay.plan import plan_run
from arena.selfplay.trainer import Trainer

GAMES = ("leduc", "nolimit-holdem", "doudizhu")
NOTED_ITERATIONS = 10
BLOCK = 96  # rows that stay in the cache


def iterations(trainer, seconds):
    """The seconds of one, and the games a second."""
    count, games, start = 0, trainer.games, time.perf_counter()
    while (spent := time.perf_counter() - start) < seconds:
        trainer.run_iteration()
        count += 1
    return spent / count, (trainer.games - games) / spent


def products_in(trainer):
    """The three sizes of each product, forward and backward, as if every layer were dense."""
    sizes = []

    forward = CompiledSequential.forward

    def noted(stack, weights, inputs, tape, *rest):
        for at, layer in enumerate(stack._layers):
            rows, inner, width = len(inputs), layer.inputs, layer.width
            sizes.append((rows, inner, width))
            if tape is not None:  # a stack's inputs need no gradient
                sizes.extend([(inner, rows, width), (rows, width, inner)][: 2 if at else 1])
        return forward(stack, weights, inputs, tape, *rest)

    with patch.object(CompiledSequential, "forward", noted):
        for _ in range(NOTED_ITERATIONS):
            trainer.run_iteration()
    return sizes


def seconds_of(sizes):
    """On one core, each at its best of three in the faster of torch and arena's own loop."""
    total = 0
    for rows, inner, columns in sizes:
        left, right, out = map(filled, (rows, inner, rows), (inner, columns, columns))
        theirs = partial(torch.mm, *map(torch.from_numpy, (left, right)), out=torch.tensor(out))
        products = theirs, partial(our_product, left, right, out)
        total += min(min(timeit.repeat(product, number=1, repeat=3)) for product in products)
    return total


def filled(rows, columns):
    matrix = aligned(rows, columns)
    matrix.fill(1)
    return matrix


@njit
def our_product(left, right, out):
    for first in range(0, len(out), BLOCK):
        for inner in range(0, len(right), 4 * BLOCK):
            rows, part = slice(first, first + BLOCK), slice(inner, inner + 4 * BLOCK)
            add_product(left[rows, part], right[part], out[rows])


def planned(game, seed):
    """In one shard."""
    learner = {"nolimit-holdem": "mmd", "leduc": "nfsp"}.get(game)  # whose defaults play no games
    return plan_run(find_game(game), learner, None, (), None, seed, {"train.shards": 1}, "cpu", 0)


def measure(game, seed, seconds):
    with closing(Trainer(planned(game, seed))) as trainer, torch_threads(1):
        trainer.run_iteration()
        iterations(trainer, seconds / 2)
        each, speed = iterations(trainer, seconds)
        return speed, 100 * seconds_of(products_in(trainer)) / NOTED_ITERATIONS / each


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=4)
    options = parser.parse_args()
    describe_machine("torch", "numba")
    for game in options.games:
        runs = [apart(measure, game, seed, options.seconds) for seed in range(options.seeds)]
        speeds, shares = map(spread, zip(*runs, strict=True))
        print(f"{game}: {speeds} games a second; {shares}% of the limit", flush=True)

"""Default training beside its limit: the time that its matrix products alone would take."""

import argparse
import os
import time
import timeit
from functools import partial

import torch
from arena.agents.sparse import SparseLinear
from measuring import apart, describe_machine, spread
from torch import nn

from arena.core.threads import torch_threads
from arena.games.catalog import find_game
from arena.selfplay.runs import opened
from arena.selfplay.setup import set_up

GAMES = ("leduc", "nolimit-holdem", "doudizhu")
NOTED_LESSONS = 10


def lessons(training, seconds):
    """The seconds of one, and the games a second."""
    count, games, start = 0, training.games, time.perf_counter()
    while (spent := time.perf_counter() - start) < seconds:
        training.advance()
        count += 1
    return spent / count, (training.games - games) / spent


def products_in(training):
    """The three sizes of each product, forward and backward, as if every layer were dense."""
    sizes = []

    def note(layer, given, outputs):
        if isinstance(layer, nn.Linear):
            rows, inputs, width = len(given[0]), layer.in_features, layer.out_features
            sizes.append((rows, inputs, width))
            if outputs.requires_grad:
                sizes.append((width, rows, inputs))
                if not isinstance(layer, SparseLinear):  # whose input needs no gradient
                    sizes.append((rows, width, inputs))

    with nn.modules.module.register_module_forward_hook(note):
        for _ in range(NOTED_LESSONS):
            training.advance()
    return sizes


def seconds_of(sizes):
    """On one core, each at its best of three."""
    total = 0
    for rows, inner, columns in sizes:
        left, right = torch.rand(rows, inner), torch.rand(inner, columns)
        product = partial(torch.mm, left, right, out=left @ right)
        total += min(timeit.repeat(product, number=1, repeat=3))
    return total


def measure(game, overlap, seed, seconds):
    settings = {"train.overlap": overlap}
    setup = set_up(find_game(game), None, None, (), None, seed, settings, "cpu", 0)
    with opened(setup, "cpu") as training, torch_threads(1):
        training.advance()
        lessons(training, seconds / 2)
        each, speed = lessons(training, seconds)
        cores = min(1 + overlap, os.cpu_count())
        return speed, 100 * seconds_of(products_in(training)) / NOTED_LESSONS / cores / each


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=4)
    options = parser.parse_args()
    describe_machine("torch", "numba")
    for game in options.games:
        for overlap in (True, False):
            speeds, shares = zip(
                *(
                    apart(measure, game, overlap, seed, options.seconds)
                    for seed in range(options.seeds)
                ),
                strict=True,
            )
            print(
                f"{game}, train.overlap={overlap}: {spread(speeds)} games a second; "
                f"{spread(shares)}% of the limit",
                flush=True,
            )

"""Ten times the tables, games, entrants and run length: what it costs in time and memory."""

import argparse
import tempfile
import time
from statistics import median

from measuring import apart, describe_machine, peak_memory, spread, verdict

import arena


def train(game, seed, games, settings, agent=None):
    settings = settings | {"train.shards": 1}
    with tempfile.TemporaryDirectory() as out:
        run = arena.train(
            game, agent, games=games, seed=seed, settings=settings, out=out, progress=False
        )
    return run.metrics[-1]["steps"], run.metrics[-1]["seconds"]


def tournament(seed, entrants, games):
    spec = arena.make("leduc", 1).spec
    policies = [arena.learner("nfsp", spec, seed=number).snapshot() for number in range(entrants)]
    for number, policy in enumerate(policies):
        policy.name = f"agent-{number}"
    arena.evaluate("leduc", policies[:2], 100)  # loads the compiled rules
    start = time.perf_counter()
    arena.evaluate("leduc", policies, games, seed=seed)
    return games * entrants * (entrants - 1) / 2, time.perf_counter() - start


def leduc_tables(seed, times):
    return train("leduc", seed, 500_000 * times, {"train.tables": 16_384 * times}, "nfsp")


def holdem_tables(seed, times):
    few = {"train.evaluations": 1, "train.evaluation_games": 100}
    return train(
        "nolimit-holdem", seed, 30_000 * times, few | {"train.tables": 1024 * times}, "mmd"
    )


def games(seed, times):
    return tournament(seed, 4, 100_000 * times)


def entrants(seed, times):
    return tournament(seed, 4 * times, 10_000)


def run_length(seed, times):
    return train("leduc", seed, 1_000_000 * times, {"train.tables": 16_384}, "nfsp")


def measure(job, seed, times):
    work, seconds = job(seed, times)
    return seconds / work, peak_memory()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    describe_machine("torch", "numba")
    for job in (leduc_tables, holdem_tables, games, entrants, run_length):
        pairs = [[apart(measure, job, seed, times) for times in (1, 10)] for seed in seeds]
        ratios = [large[0] / usual[0] for usual, large in pairs]
        peaks = (spread([pair[at][1] for pair in pairs]) for at in (0, 1))
        print(f"{job.__name__}: memory peaks at {' MB, and then '.join(peaks)} MB")
        verdict(f"a unit of work takes {spread(ratios, '.2f')} times as long", median(ratios) <= 1)

"""Default training with the compiled loops, and with torch running the same networks."""

import argparse
from contextlib import closing
from statistics import median

from measuring import apart, describe_machine, spread, verdict
from training_limit import GAMES, iterations, planned

from arena.agents.networks import network
from arena.core.system.threads import torch_threads
from arena.selfplay.trainer import Trainer

TARGET = 1.3


def measure(game, compiled, seed, seconds):
    """Both make the same updates, up to rounding. So speed is all that differs."""
    if not compiled:
        network._MOST_COMPILED = 0
    with closing(Trainer(planned(game, seed))) as trainer, torch_threads(1):
        trainer.run_iteration()
        iterations(trainer, seconds / 2)
        return iterations(trainer, seconds)[1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=4)
    options = parser.parse_args()
    describe_machine("torch", "numba")
    for game in GAMES:
        pairs = [
            [apart(measure, game, compiled, seed, options.seconds) for compiled in (True, False)]
            for seed in range(options.seeds)
        ]
        ours, torchs = zip(*pairs, strict=True)
        gain = median(ours) / median(torchs)
        speeds = f"{spread(ours)} games a second against {spread(torchs)} in torch"
        verdict(f"{game}: {speeds}, or {gain:.2f}x; the target is {TARGET}", gain >= TARGET)

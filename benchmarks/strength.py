"""Exploitability and memory of `arena train GAME --agent nfsp --time T`, beside OpenSpiel."""

import argparse
import tempfile
import time

from measuring import apart, describe_machine, verdict, watched_training
from peers import openspiel_nfsp

import arena

TARGETS = {"kuhn": {20: 0.01}, "leduc": {120: 0.05, 600: 0.05}}  # by seconds
MEMORY_TARGET = 1.5e9


def train(game: str, seed: int, *budget: str) -> tuple[float, int]:
    """The saved agent's exploitability, and the run's peak memory in bytes."""
    with tempfile.TemporaryDirectory() as out:
        start = time.monotonic()
        memory = watched_training(
            game, "--agent", "nfsp", "--seed", str(seed), "--out", out, *budget
        )
        seconds = time.monotonic() - start
        exploitability = arena.exploit(game, out).exploitability
    quarters = [memory[at * len(memory) // 4 : (at + 1) * len(memory) // 4] for at in range(4)]
    peaks = ", ".join(f"{max(quarter) / 1e6:.0f}" for quarter in quarters)
    print(
        f"arena {game} {' '.join(budget) or 'default'}, seed {seed}: {exploitability:.4f}; "
        f"{seconds:.0f} s in all; peak MB by quarter {peaks}",
        flush=True,
    )
    return exploitability, max(memory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    describe_machine("torch", "open_spiel")
    for game, targets in TARGETS.items():
        for seconds, target in targets.items():
            worst = max(train(game, seed, "--time", f"{seconds}s")[0] for seed in seeds)
            verdict(f"at most {worst:.4f}; the target is {target}", worst <= target)
        results = apart(openspiel_nfsp, f"{game}_poker", list(targets), 0)
        for seconds, result in zip(targets, results, strict=True):
            print(f"OpenSpiel {game} {seconds}s, seed 0: {result.score:.4f}", flush=True)
    _, peak = train("leduc", 0)
    verdict(f"a default run peaks at {peak / 1e9:.2f} GB; the target is 1.5", peak < MEMORY_TARGET)


if __name__ == "__main__":
    main()

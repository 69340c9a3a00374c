"""Exploitability and memory of `arena train GAME --time T`, in games of bluffing.

python benchmarks/bluffing_strength.py [CASE...] [--seeds 0 1 2] [--keep FOLDER]
"""

import argparse
import tempfile
import time

from measuring import describe_machine, verdict, watched_training

import arena

# A game, a learner, and by seconds the target. Flop hold'em's is 150 mbb, summed over the seats.
CASES = {
    "kuhn": ("kuhn", "deep-dcfr", {20: 0.01}),
    "liars-dice": ("liars-dice", "deep-dcfr", {300: 0.015}),
    "flop-holdem": ("flop-holdem", "deep-dcfr", {600: 7.5}),
    "deep-cfr": ("leduc", "deep-cfr", {120: 0.081}),  # as published
    "kuhn-nfsp": ("kuhn", "nfsp", {20: 0.01}),
    "leduc-nfsp": ("leduc", "nfsp", {120: 0.05, 600: 0.05}),
}
MEMORY_TARGET = 1.5e9


def train(game: str, learner: str, seconds: int, seed: int, folder: str) -> tuple[float, int]:
    """The saved agent's exploitability, and the run's peak memory in bytes."""
    out, start = f"{folder}/{game}-{learner}-{seconds}-{seed}", time.monotonic()
    options = "--agent", learner, "--seed", str(seed), "--time", f"{seconds}s", "--out", out
    memory, spent = watched_training(game, *options), time.monotonic() - start
    exploitability = arena.exploit(game, out).exploitability
    quarters = [memory[at * len(memory) // 4 : (at + 1) * len(memory) // 4] for at in range(4)]
    peaks = ", ".join(f"{max(quarter) / 1e6:.0f}" for quarter in quarters)
    print(
        f"{learner} in {game}, {seconds} s, seed {seed}: {exploitability:.4f}; "
        f"{spent:.0f} s in all; peak MB by quarter {peaks}",
        flush=True,
    )
    return exploitability, max(memory)


def measure(case: str, seeds: list[int], folder: str) -> None:
    game, learner, targets = CASES[case]
    for seconds, target in targets.items():
        runs = [train(game, learner, seconds, seed, folder) for seed in seeds]
        worst, peak = map(max, zip(*runs, strict=True))
        verdict(f"at most {worst:.4f}; the target is {target}", worst <= target)
        verdict(f"memory peaks at {peak / 1e9:.2f} GB; the target is 1.5", peak < MEMORY_TARGET)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"from {', '.join(CASES)}")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--keep", help="a folder in which to keep the runs")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    describe_machine("torch")
    with tempfile.TemporaryDirectory() as scratch:
        for case in options.cases or CASES:
            measure(case, options.seeds, options.keep or scratch)


if __name__ == "__main__":
    main()

"""How near `arena train blackjack --time T` comes to basic strategy."""

import argparse
import tempfile

from measuring import describe_machine, verdict, watched_training

import arena

GAME, TARGET, MEMORY_TARGET = "blackjack", 0.005, 3e9


def judge(run: str) -> None:
    standings = arena.evaluate(GAME, [run, "rule"], games=30_000_000).standings
    means = {row.name: row.mean for row in standings}
    gap = means["rule"] - means[run]
    claim = f"{means[run]:+.5f} a hand, {gap:.5f} below basic strategy"
    verdict(f"{claim}; the target is {TARGET}", gap <= TARGET)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--time", default="120s")
    parser.add_argument("--keep", help="a folder in which to keep the runs")
    options = parser.parse_args()
    describe_machine("torch", "numba")
    for seed in range(options.seeds):
        with tempfile.TemporaryDirectory() as scratch:
            out = f"{options.keep or scratch}/{GAME}-{seed}"
            flags = "--time", options.time, "--seed", str(seed), "--out", out
            peak = max(watched_training(GAME, *flags))
            print(f"{GAME}, {options.time}, seed {seed}")
            judge(out)
            verdict(f"memory peaks at {peak / 1e9:.2f} GB; the target is 3", peak < MEMORY_TARGET)


if __name__ == "__main__":
    main()

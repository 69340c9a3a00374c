"""What `arena train GAME --time T` reaches in blackjack and liar's dice."""

import argparse
import tempfile
from collections.abc import Callable, Iterator

from measuring import describe_machine, verdict, watched_training

import arena

MEMORY_TARGET = 3e9
Claims = Iterator[tuple[str, bool]]


def nears_basic_strategy(game: str, run: str) -> Claims:
    standings = arena.evaluate(game, [run, "rule"], games=30_000_000).standings
    means = {row.name: row.mean for row in standings}
    gap = means["rule"] - means[run]
    yield (
        f"{means[run]:+.5f} a hand, {gap:.5f} below basic strategy; the target is 0.005",
        gap <= 0.005,
    )


def is_hard_to_exploit(game: str, run: str) -> Claims:
    reached = arena.exploit(game, run).exploitability
    yield f"exploitability {reached:.4f}; the target is 0.10", reached <= 0.10


CASES: dict[str, tuple[str, Callable[[str, str], Claims]]] = {
    "blackjack": ("120s", nears_basic_strategy),
    "liars-dice": ("300s", is_hard_to_exploit),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", help=f"from {', '.join(CASES)}")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--time", help="in place of each game's own budget")
    parser.add_argument("--keep", help="a folder in which to keep the runs")
    options = parser.parse_args()
    describe_machine("torch", "numba")
    for game in options.games or CASES:
        budget, check = options.time or CASES[game][0], CASES[game][1]
        for seed in range(options.seeds):
            with tempfile.TemporaryDirectory() as scratch:
                out = f"{options.keep or scratch}/{game}-{seed}"
                flags = "--time", budget, "--seed", str(seed), "--out", out
                peak = max(watched_training(game, *flags))
                print(f"{game}, {budget}, seed {seed}")
                for claim, holds in check(game, out):
                    verdict(claim, holds)
                verdict(
                    f"memory peaks at {peak / 1e9:.2f} GB; the target is 3", peak < MEMORY_TARGET
                )


if __name__ == "__main__":
    main()

"""Tournaments and exploiters: many entrants, honest intervals, and what an exploiter finds."""

import argparse
import time
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from measuring import SEEDS, apart, describe_machine, peak_memory, spread, verdict
from suite.tournaments import trained, two_networks

import arena
from arena.tournament.estimators.aivat import AIVAT

TRIALS = 1000


def round_robin(run: Path, games: int, seed: int) -> tuple[float, float]:
    """The seconds, imports included, and the peak memory in MB."""
    start = time.monotonic()
    arena.evaluate("leduc", [run], games, seed=seed, snapshots=True)
    return time.monotonic() - start, peak_memory()


def crowd() -> None:
    run = trained("leduc", 2_000_000)
    seconds, memory = zip(*(apart(round_robin, run, 10_000, seed) for seed in SEEDS), strict=True)
    verdict(f"20 entrants take {spread(seconds, '.1f')} s; the target is 30", median(seconds) < 30)
    more = apart(round_robin, run, 100_000, 0)[1]
    claim = f"they peak at {memory[0]:.0f} MB, and with ten times the games at {more:.0f} MB"
    verdict(claim, more < 1.1 * memory[0])


def coverage() -> None:
    """AIVAT keeps one value function for all trials, which is as fixed before each as its own."""
    entrants = [arena.load(path) for path in two_networks()]
    name, exact = next(
        (row.name, row.mean) for row in arena.evaluate("leduc", entrants, exact=True).standings
    )
    rules: dict[str, dict[str, Any]] = {
        "1,000 games": {"games": 1000},
        "until decided": {"until_decided": True},
        "precision 0.1": {"precision": 0.1},
    }
    kept: list[Any] = []

    def fit_once(self: AIVAT, *arguments: Any, fit: Any = AIVAT._values) -> Any:
        kept[:] = kept or [fit(self, *arguments)]
        return kept[0]

    for estimator in ("plain", "duplicate", "aivat"):
        for rule, options in rules.items():
            covered = 0
            with patch.object(AIVAT, "_values", fit_once):
                for seed in range(TRIALS):
                    result = arena.evaluate(
                        "leduc", entrants, seed=seed, estimator=estimator, **options
                    )
                    covered += any(
                        r.name == name and r.low <= exact <= r.high for r in result.standings
                    )
            claim = f"{estimator}, {rule}: {covered / TRIALS:.1%} cover; the target is 93%"
            verdict(claim, covered >= 0.93 * TRIALS)


def exploiter() -> None:
    for kind, games in ("weak", 300_000), ("strong", 20_000_000):
        run = trained("leduc", games)
        exact = arena.exploit("leduc", run).exploitability
        options: dict[str, Any] = {"time": 60, "test_games": 4_000_000}
        found = [
            arena.exploit("leduc", run, seed=s, **options).exploitability / exact for s in SEEDS
        ]
        claim = f"of a {kind} agent's {exact:.3f}, it finds {spread(found, '.0%')}"
        verdict(f"{claim}; the target is 90%", median(found) >= 0.9) if kind == "weak" else print(
            claim
        )


def main() -> None:
    parts = {part.__name__: part for part in (crowd, coverage, exploiter)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"from {', '.join(parts)}")
    describe_machine("torch", "numba")
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()

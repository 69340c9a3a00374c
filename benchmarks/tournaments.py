"""Tournaments and exploiters: speed, honest intervals, and the games that AIVAT saves."""

import argparse
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from measuring import apart, describe_machine, peak_memory, spread, verdict

import arena
from arena.tournament.estimators.aivat import AIVAT

TRIALS = 1000
SEEDS = range(3)
_FOLDER = tempfile.TemporaryDirectory()


@cache
def trained(game: str, games: int, agent: str | None = None) -> Path:
    agent = agent or ("nfsp" if game == "leduc" else None)
    out = Path(_FOLDER.name, f"{game}-{agent}-{games}")
    settings = {"train.snapshots": 20, "train.evaluations": 1}
    return arena.train(game, agent, games=games, out=out, settings=settings, progress=False).path


def two_networks() -> list[Path]:
    snapshots = sorted(trained("leduc", 2_000_000).glob("snapshots/*"))
    return [snapshots[-1], snapshots[4]]


def arena_speed(entrants: list[Path], seed: int) -> float:
    arena.evaluate("leduc", entrants, 100)  # imports and compiles
    start = time.monotonic()
    arena.evaluate("leduc", entrants, 2_000_000, seed=seed)
    return 2_000_000 / (time.monotonic() - start)


def rlcard_speed(seed: int) -> float:
    import rlcard
    import torch
    from rlcard.agents import DQNAgent
    from rlcard.utils import tournament

    torch.set_num_threads(1)
    env = rlcard.make("leduc-holdem", {"seed": seed})
    shapes = {"num_actions": env.num_actions, "state_shape": env.state_shape[0]}
    env.set_agents([DQNAgent(**shapes, mlp_layers=[64, 64]) for _ in range(2)])
    start = time.monotonic()
    tournament(env, 5000)
    return 5000 / (time.monotonic() - start)


def speed() -> None:
    pairs = [(apart(arena_speed, two_networks(), s), apart(rlcard_speed, s)) for s in SEEDS]
    ours, theirs = zip(*pairs, strict=True)
    ratio = median(ours) / median(theirs)
    claim = f"{spread(ours)} games a second, and RLCard {spread(theirs)}: {ratio:.0f}x"
    verdict(f"{claim}; the target is 100x", ratio >= 100)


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


def saved(game: str, label: str, entrants: list[Any], games: int, target: int) -> None:
    """The games that plain play needs for the same interval, over those of each estimator."""

    def variance(estimator: str, seed: int) -> float:
        row = arena.evaluate(game, entrants, games, seed=seed, estimator=estimator).standings[0]
        return (row.high - row.low) ** 2

    plain = sum(variance("plain", seed) for seed in range(10)) / 10
    duplicate, aivat = (
        [plain / variance(estimator, seed) for seed in SEEDS]
        for estimator in ("duplicate", "aivat")
    )
    claim = f"{game}, {label}: duplicate {spread(duplicate, '.1f')}x, AIVAT {spread(aivat, '.1f')}x"
    verdict(f"{claim}; the target is {target}x", median(aivat) >= target)


def saving() -> None:
    holdem = "nolimit-holdem"
    saved("leduc", "two networks", two_networks(), 100_000, 10)
    saved(
        holdem, "a young agent against rule", [trained(holdem, 2_000_000, "mmd"), "rule"], 30_000, 5
    )
    saved(holdem, "pretrained against rule", ["pretrained", "rule"], 30_000, 5)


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
    parts = {part.__name__: part for part in (speed, crowd, coverage, saving, exploiter)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"from {', '.join(parts)}")
    describe_machine("torch", "numba", "rlcard")
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()

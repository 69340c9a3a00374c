"""What each scheme reaches on its default settings, and how PSRO's cost grows."""

import argparse
import tempfile
from statistics import median
from typing import Any, NamedTuple

from measuring import apart, describe_machine, spread, verdict

import arena


class Case(NamedTuple):
    game: str
    agent: str
    scheme: str
    seconds: float | None
    measure: str
    target: float


CASES = {
    "kuhn-psro-exact": Case("kuhn", "best-response", "psro", None, "nash_conv", 1e-6),
    "kuhn-psro-dqn": Case("kuhn", "dqn", "psro", 60, "nash_conv", 0.05),
    "kuhn-psro-pg": Case("kuhn", "pg", "psro", 60, "nash_conv", 0.05),
    "kuhn-psro-ars": Case("kuhn", "ars", "psro", 60, "nash_conv", 0.10),
    "leduc-mmd": Case("leduc", "mmd", "mirror", 300, "exploitability", 0.15),
    "leduc-psro-dqn": Case("leduc", "dqn", "psro", 600, "nash_conv", 0.6),
}


def reached(case: Case, seed: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        options: dict[str, Any] = {"time": case.seconds, "seed": seed, "out": out}
        run = arena.train(case.game, case.agent, selfplay=case.scheme, progress=False, **options)
        return getattr(arena.exploit(case.game, run.path), case.measure)


def growth(seed: int) -> float:
    """The time of the iterations with about 50 members a seat, over that of those with about 5."""
    settings = {"selfplay.iterations": 52, "train.evaluations": 52}
    with tempfile.TemporaryDirectory() as out:
        options: dict[str, Any] = {"settings": settings, "seed": seed, "out": out}
        metrics = arena.train("leduc", "dqn", selfplay="psro", progress=False, **options).metrics
    ends = {row["iterations"]: row["seconds"] for row in metrics}
    return (ends[52] - ends[47]) / (ends[7] - ends[2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"from {', '.join(CASES)} and growth")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    describe_machine("torch", "numba")
    for name in options.cases or [*CASES, "growth"]:
        if name == "growth":
            results, target = [apart(growth, seed) for seed in range(options.seeds)], 3.0
        else:
            results = [apart(reached, CASES[name], seed) for seed in range(options.seeds)]
            target = CASES[name].target
        verdict(
            f"{name} {spread(results, '.3g')}; the target is {target}", median(results) <= target
        )


if __name__ == "__main__":
    main()

"""Games a second while NFSP trains on Leduc."""

import argparse
import tempfile
from statistics import median

from measuring import apart, describe_machine, spread, verdict
from peers import openspiel_nfsp, rlcard_agent

import arena


def arena_speed(seconds: float, seed: int) -> float:
    """Evaluations, snapshots and checkpoints are on the clock."""
    with tempfile.TemporaryDirectory() as out:
        run = arena.train("leduc", "nfsp", time=seconds, seed=seed, out=out, jobs=1, progress=False)
    return run.metrics[-1]["games"] / run.metrics[-1]["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    describe_machine("torch", "open_spiel", "rlcard")
    speeds: dict[str, list[float]] = {"arena": [], "OpenSpiel": [], "RLCard": []}
    for seed in range(options.seeds):
        speeds["arena"].append(apart(arena_speed, options.seconds, seed))
        (result,) = apart(openspiel_nfsp, "leduc_poker", [options.seconds], seed)
        speeds["OpenSpiel"].append(result.games_per_second)
        (result,) = apart(rlcard_agent, "leduc-holdem", "nfsp", [options.seconds], seed)
        speeds["RLCard"].append(result.games_per_second)
    for name, measured in speeds.items():
        print(f"{name:10}{spread(measured)}")
    for peer in ("OpenSpiel", "RLCard"):
        ratio = median(speeds["arena"]) / median(speeds[peer])
        verdict(f"{ratio:.0f}x {peer}; the target is 100x", ratio >= 100)


if __name__ == "__main__":
    main()

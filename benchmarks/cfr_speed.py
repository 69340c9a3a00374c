"""CFR+ on Leduc, beside OpenSpiel's in C++. Neither uses chance, so runs differ in time only."""

import argparse
import tempfile
import time
from statistics import median

from measuring import apart, describe_machine, spread, verdict

SECONDS = 5


def ours() -> tuple[float, float]:
    import arena

    with tempfile.TemporaryDirectory() as out:
        last = arena.train("leduc", "cfr", time=SECONDS, out=out, progress=False).metrics[-1]
    return last["games"] / last["seconds"], last["exploitability"]


def theirs() -> tuple[float, float]:
    import pyspiel

    game = pyspiel.load_game("leduc_poker")
    solver, iterations, start = pyspiel.CFRPlusSolver(game), 0, time.monotonic()
    while (spent := time.monotonic() - start) < SECONDS:
        solver.evaluate_and_update_policy()
        iterations += 1
    return iterations / spent, pyspiel.exploitability(game, solver.average_policy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    describe_machine("numba", "open_spiel")
    pairs = [(apart(ours), apart(theirs)) for _ in range(runs)]
    for name, results in zip(("arena", "OpenSpiel"), zip(*pairs, strict=True), strict=True):
        speeds, scores = zip(*results, strict=True)
        print(f"{name:10}{spread(speeds):28}{spread(scores, '.6f')}")
    lead = median(own[0] / other[0] for own, other in pairs)
    verdict(f"{lead:.0f}x OpenSpiel's iterations a second; the target is 20x", lead >= 20)
    verdict("exploitability under 0.001", median(own[1] for own, _ in pairs) < 0.001)


if __name__ == "__main__":
    main()

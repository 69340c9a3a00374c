"""Whether two cores reach the same strength sooner than one."""

import argparse
import tempfile
from statistics import median

from measuring import describe_machine, spread, standing, verdict
from suite.cores import GAINS, train

GAMES = {  # the seconds on two cores, and the games of a match
    "nolimit-holdem": (40, 400_000),
    "doudizhu": (40, 10_000),
    "connect-four": (30, 200),
    "leduc": (30, 0),
}


def two_cores(game, seeds, folder):
    """One core gets as much more time as two should be faster."""
    (seconds, games), target = GAMES[game], GAINS[game]
    one, two = [], []
    for seed in seeds:
        one.append(train(game, seed, target * seconds, 1, f"{folder}/one-{seed}"))
        two.append(train(game, seed, seconds, 2, f"{folder}/two-{seed}"))
    for rows, name in (one, "one core"), (two, "two cores"):
        shares = [100 * row["evaluating"] / row["seconds"] for row in rows]
        print(f"{game} on {name}: {spread([row['speed'] for row in rows])} games a second")
        print(f"its processes peak at {spread([row['memory'] for row in rows])} MB together")
        verdict(f"evaluation takes {spread(shares, '.1f')}%; the target is 10", max(shares) <= 10)
    gains = [b["speed"] / a["speed"] for a, b in zip(one, two, strict=True)]
    verdict(f"{spread(gains, '.2f')}x the games; the target is {target}", median(gains) >= target)
    times = f"{seconds} s on two cores against {target * seconds:g} s on one"
    if games:
        ours = [
            standing(game, [b["out"], a["out"]], games).mean for a, b in zip(one, two, strict=True)
        ]
        verdict(f"{times} earns {spread(ours, '+.3f')} a game", median(ours) >= 0)
    else:
        ours, theirs = ([row["exploitability"] for row in rows] for rows in (two, one))
        claim = f"{times}: exploitability {spread(ours, '.3f')} against {spread(theirs, '.3f')}"
        verdict(claim, median(ours) <= median(theirs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=list(GAMES))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    describe_machine("torch", "numba")
    for game in options.games:
        with tempfile.TemporaryDirectory() as folder:
            two_cores(game, range(options.seeds), folder)


if __name__ == "__main__":
    main()

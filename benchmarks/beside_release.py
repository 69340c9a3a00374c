"""Training speed, strength and start-up, in turns with a checkout of an earlier release."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pexpect
from measuring import describe_machine, spread, verdict

HERE = Path(__file__).resolve().parents[1]
# CartPole's games grow longer as it learns, so its steps are counted.
UNITS = {"leduc": "games", "nolimit-holdem": "games", "doudizhu": "games"}
UNITS |= {"gym:CartPole-v1": "steps"}
SETTINGS = {"doudizhu": {"train.evaluation_games": 8}}  # or they would fill most of a short run
LEARNERS = {"nolimit-holdem": "mmd", "leduc": "nfsp"}  # the defaults of 0.1.0
TRAIN = """
import arena, json, sys
game, options, seed = json.loads(sys.argv[1])
print(json.dumps(arena.train(game, **options, seed=seed, progress=False).metrics[-1]))
"""


def environment(checkout: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(checkout)}


def train(checkout: Path, game: str, budget: dict[str, int], seed: int) -> dict[str, float]:
    """The last row of the run's metrics."""
    options = budget | {"settings": SETTINGS.get(game), "agent": LEARNERS.get(game)}
    command = [sys.executable, "-c", TRAIN, json.dumps([game, options, seed])]
    return json.loads(subprocess.check_output(command, env=environment(checkout)))


def wait_for(checkout: Path, text: str, *arguments: str) -> float:
    start, command = time.monotonic(), ["-m", "arena", *arguments]
    with pexpect.spawn(sys.executable, command, env=environment(checkout), timeout=300) as terminal:
        terminal.expect(text)
        return 1000 * (time.monotonic() - start)


def in_turns(release: Path, count: int, measure) -> tuple[list, list]:
    """The release's results, and ours."""
    pairs = [[measure(checkout, at) for checkout in (release, HERE)] for at in range(count)]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def compare_training(release: Path, game: str, seeds: int, **budget: int) -> None:
    in_turns(
        release, 1, lambda checkout, _: train(checkout, game, {"time": 1}, 0)
    )  # it may compile
    runs = in_turns(release, seeds, lambda checkout, seed: train(checkout, game, budget, seed))
    theirs, ours = ([row[UNITS[game]] / row["seconds"] for row in rows] for rows in runs)
    ratio = median(ours) / median(theirs)
    speeds = f"{spread(ours)} {UNITS[game]} a second against {spread(theirs)}"
    verdict(f"{game}, {budget}: {speeds}, or {ratio:.2f}x; the target is 0.9", ratio >= 0.9)
    if game == "leduc":
        theirs, ours = ([row["exploitability"] for row in rows] for rows in runs)
        claim = f"its exploitability is {spread(ours, '.4f')} against {spread(theirs, '.4f')}"
        verdict(claim, median(ours) <= max(theirs))


def compare_start(release: Path, text: str, *arguments: str) -> None:
    times = in_turns(release, 16, lambda checkout, _: wait_for(checkout, text, *arguments))
    theirs, ours = (each[1:] for each in times)  # the first may compile
    claim = f"arena {' '.join(arguments)}: {spread(ours)} ms against {spread(theirs)}"
    verdict(claim, median(ours) <= median(theirs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="the folder of that checkout")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    release = options.release.resolve()
    describe_machine("torch", "numba")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        compare_start(release, "Usage", "--help")
        compare_start(release, "Your move: ", "play", "leduc", "pretrained", "--seed", "0")
        for game in UNITS:
            compare_training(release, game, options.seeds, time=15)
        compare_training(release, "leduc", options.seeds, games=10_000_000)
        compare_training(release, "leduc", options.seeds, time=120)


if __name__ == "__main__":
    main()

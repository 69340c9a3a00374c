"""Hold'em's agents against those of release 0.1.0: the shipped ones, or 15 minutes of training."""

import argparse
import subprocess
import tempfile
import warnings
from pathlib import Path

from measuring import describe_machine, standing, verdict, watched_training

import arena

RELEASE = "ad36529"
MBB = 500  # for a chip, at blinds of 1 and 2
HANDS = 3_000_000
MEMORY_TARGET = 4e9
GAMES = {  # the file of 0.1.0, and the targets of the shipped agent and of a training
    "nolimit-holdem": ("nolimit-holdem-2", 200, 150),
    "limit-holdem": ("limit-holdem-2", 30, 30),
    "nolimit-holdem(players=6)": ("nolimit-holdem-6", 200, 0),
}


def released(game, folder):
    """From the repository's history."""
    path = Path(folder, f"{GAMES[game][0]}.safetensors")
    command = "git", "show", f"{RELEASE}:arena/agents/pretrained/{path.name}"
    path.write_bytes(subprocess.check_output(command, cwd=Path(__file__).parent))
    return str(path)


def compare(game, entrant, rival, target, hands):
    """The entrant takes each seat in turn, and copies of the rival take all the others."""
    with arena.make(game, 1) as env:
        seated = [entrant] + [rival] * (env.spec.seats - 1)
    own = standing(game, seated, hands)
    claim = f"{game}: {MBB * own.mean:+,.0f} ± {MBB * (own.high - own.mean):,.0f} mbb"
    verdict(f"{claim} against 0.1.0's; the target is +{target}", MBB * own.mean >= target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", help=f"from {', '.join(GAMES)}")
    parser.add_argument("--seeds", type=int, nargs="*", default=[], help="train with each of these")
    parser.add_argument("--time", default="15m")
    parser.add_argument("--hands", type=int, default=HANDS)
    parser.add_argument("--keep", help="a folder in which to keep the runs")
    options = parser.parse_args()
    describe_machine("numba")
    warnings.filterwarnings("ignore", ".*was trained on")
    for game in options.games or GAMES:
        with tempfile.TemporaryDirectory() as scratch:
            rival, (_, shipped, trained) = released(game, scratch), GAMES[game]
            if not options.seeds:
                compare(game, "pretrained", rival, shipped, options.hands)
            for seed in options.seeds:
                out = f"{options.keep or scratch}/{game}-{seed}"
                flags = "--time", options.time, "--seed", str(seed), "--out", out
                peak = max(watched_training(game, *flags))
                print(f"{options.time}, seed {seed}")
                compare(game, out, rival, trained, options.hands)
                claim = f"memory peaks at {peak / 1e9:.2f} GB; the target is 4"
                verdict(claim, peak < MEMORY_TARGET)


if __name__ == "__main__":
    main()

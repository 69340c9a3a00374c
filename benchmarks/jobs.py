"""One run on two cores and on Ray, beside one core; and that beside an earlier checkout."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil
from measuring import LOOPBACK_ONLY, describe_machine, spread, standing, verdict

HERE = Path(__file__).resolve().parents[1]
GAMES = {  # the seconds on two cores, the target for their gain, and the games of a match
    "nolimit-holdem": (40, 1.7, 400_000),
    "doudizhu": (40, 1.7, 10_000),
    "connect-four": (30, 1.7, 200),
    "leduc": (30, 1.4, 0),
}
RAY_SECONDS = 10
ONE_CORE = "taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))
TRAIN = """
import contextlib, json, sys, time, arena
from arena.selfplay.evaluator import Evaluator
options, on_ray = json.loads(sys.argv[1])
evaluate, spent = Evaluator.__call__, []
def timed(*arguments):
    start = time.thread_time()
    row = evaluate(*arguments)
    spent.append(time.thread_time() - start)
    return row
Evaluator.__call__ = timed
with arena.executor("ray", jobs=2) if on_ray else contextlib.nullcontext() as executor:
    jobs = {"executor": executor} if on_ray else {"jobs": options.pop("jobs")}
    last = arena.train(**options | jobs, progress=False).metrics[-1]
print(json.dumps(last | {"evaluating": sum(spent[1:-1])}))  # the clock counts neither end
"""
# Only what an earlier checkout has too.
ITERATE = """
import sys, time, torch
from arena.games.catalog import find_game
from arena.selfplay.plan import plan_run
from arena.selfplay.trainer import Trainer
torch.set_num_threads(1)
game, agent = find_game(sys.argv[1]), "nfsp" if sys.argv[1] == "leduc" else None
trainer = Trainer(plan_run(game, agent, None, (), None, 0, {}, "cpu", 0))
trainer.run_iteration()
def speed_until(games):
    before, start = trainer.games, time.perf_counter()
    while trainer.games < games:
        trainer.run_iteration()
    return (trainer.games - before) / (time.perf_counter() - start)
speed_until(int(sys.argv[2]) // 3)
print(speed_until(int(sys.argv[2])))
"""
EARLY_GAMES = {"nolimit-holdem": 1e6, "doudizhu": 12_000, "connect-four": 3000, "leduc": 3e6}


def train(game, seed, seconds, jobs, out, on_ray=False, agent=None):
    """The last row of its metrics, with its speed and its memory in MB."""
    agent = "nfsp" if game == "leduc" else agent  # whose default has no shards
    options = {"game": game, "agent": agent, "seed": seed, "time": seconds, "out": out}
    options |= {} if on_ray else {"jobs": jobs}
    place = LOOPBACK_ONLY if on_ray else ONE_CORE * (jobs == 1)
    command = [*place, sys.executable, "-c", TRAIN, json.dumps([options, on_ray])]
    process, peak = psutil.Popen(command, stdout=subprocess.PIPE), 0
    while process.poll() is None:
        with suppress(psutil.Error):  # a process may end meanwhile
            family = [process, *process.children(recursive=True)] * (not on_ray)
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        time.sleep(2)
    row = json.loads(process.stdout.read().splitlines()[-1])
    return row | {"speed": row["games"] / row["seconds"], "memory": peak / 1e6, "out": out}


def two_cores(game, seeds, folder):
    """One core gets as much more time as two should be faster."""
    seconds, target, games = GAMES[game]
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


def ray(game, seeds, folder):
    agent, ratios = "mmd" if game == "nolimit-holdem" else None, []  # mccfr stays on one machine
    for seed in seeds:
        local, remote = (
            train(game, seed, RAY_SECONDS, 2, f"{folder}/{on_ray}-{seed}", on_ray, agent)["speed"]
            for on_ray in (False, True)
        )
        ratios.append(remote / local)
    claim = f"{game}: Ray has {spread(ratios, '.2f')} of the speed of local jobs"
    verdict(f"{claim}; the target is 0.8", median(ratios) >= 0.8)


def one_core(game, seeds, checkout):
    """Early in a run on its default budget, whose shards all take turns."""

    def speed(source):
        command = [*ONE_CORE, sys.executable, "-P", "-c", ITERATE, game, f"{EARLY_GAMES[game]:.0f}"]
        return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(source)}))

    ratios = [speed(HERE) / speed(checkout) for _ in seeds]
    claim = f"{game}: one core has {spread(ratios, '.2f')} of its earlier speed"
    verdict(f"{claim}; the target is 0.95", median(ratios) >= 0.95)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=list(GAMES))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--ray", action="store_true", help="compare Ray with local jobs instead")
    parser.add_argument("--before", type=Path, help="compare one core with this checkout's instead")
    options = parser.parse_args()
    describe_machine("torch", "numba")
    for game in options.games:
        with tempfile.TemporaryDirectory() as folder:
            if options.before:
                one_core(game, range(options.seeds), options.before.resolve())
            else:
                (ray if options.ray else two_cores)(game, range(options.seeds), folder)


if __name__ == "__main__":
    main()

"""One training on two cores and on Ray, beside one core."""

import json
import os
import subprocess
import sys
import tempfile
from statistics import median

import psutil
from measuring import LOOPBACK_ONLY, SEEDS, cases, memory_of, rates, spread, target

GAINS = {"nolimit-holdem": 1.7, "doudizhu": 1.7, "connect-four": 1.7, "leduc": 1.4}
"""By game, the target for two cores."""
SECONDS = 12
SPEEDS_UP = {"nolimit-holdem"}
"""Their speed grows as they train, so one core gets twice the time to come as far as two."""
ONE_CORE = "taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))
TRAIN = """
import contextlib, json, sys, time, arena
from arena.selfplay.evaluator import Evaluator
from arena.selfplay.monitor import Monitor
options, on_ray = json.loads(sys.argv[1])
evaluations, snapshots, start_row = [], [], Monitor.start_row
def timed(work, spent):
    def call(*arguments, **keywords):
        start = time.thread_time()
        result = work(*arguments, **keywords)
        spent.append(time.thread_time() - start)
        return result
    return call
Evaluator.__call__ = timed(Evaluator.__call__, evaluations)
Monitor.start_row = lambda self, row, take, more: start_row(self, row, timed(take, snapshots), more)
with arena.executor("ray", jobs=2) if on_ray else contextlib.nullcontext() as executor:
    jobs = {"executor": executor} if on_ray else {"jobs": options.pop("jobs")}
    last = arena.train(**options | jobs, progress=False).metrics[-1]
spent = sum(evaluations[1:-1] + snapshots[:-1])  # the clock counts neither the warm-up nor the last
print(json.dumps(last | {"evaluating": spent}))
"""


def train(game, seed, seconds, jobs, out, on_ray=False):
    """The last row of its metrics, with its speed and its memory in MB."""
    agent = "nfsp" if game == "leduc" else None  # whose default has no shards
    options = {"game": game, "agent": agent, "seed": seed, "time": seconds, "out": out}
    options |= {} if on_ray else {"jobs": jobs}
    place = LOOPBACK_ONLY if on_ray else ONE_CORE * (jobs == 1)
    command = [*place, sys.executable, "-c", TRAIN, json.dumps([options, on_ray])]
    process = psutil.Popen(command, stdout=subprocess.PIPE)
    peak = max(memory_of(process, 1, shared_once=not on_ray))  # Ray's is not reported
    row = json.loads(process.stdout.read().splitlines()[-1])
    return row | {"speed": row["games"] / row["seconds"], "memory": peak / 1e6, "out": out}


@cases(GAINS)
def cores(game):
    ways = [(1, False), (2, False)]
    can_isolate = subprocess.run(["env", *LOOPBACK_ONLY, "true"], check=False).returncode == 0
    if can_isolate and game != "nolimit-holdem":  # whose learner stays on one machine
        ways.append((2, True))
    seconds = {1: SECONDS * (2 if game in SPEEDS_UP else 1), 2: SECONDS}
    with tempfile.TemporaryDirectory() as folder:
        rounds = [
            [
                train(game, seed, seconds[jobs], jobs, f"{folder}/{seed}-{at}", ray)
                for at, (jobs, ray) in enumerate(ways)
            ]
            for seed in SEEDS
        ]
    speeds = [[run["speed"] for run in runs] for runs in rounds]
    gains = [each[1] / each[0] for each in speeds]
    memory = (max(runs[at]["memory"] for runs in rounds) / 1000 for at in (0, 1))
    row = {
        "Game": f"`{game}`",
        "Games a second on one core": rates([each[0] for each in speeds]),
        "Two cores over one": spread(gains, ".2f"),
        "Target": target(str(GAINS[game]), median(gains) >= GAINS[game]),
        "GB in one job, and in two": "{:.1f}, {:.1f}".format(*memory),
    }
    if len(ways) > 2:
        shares = [each[2] / each[1] for each in speeds]
        row["Ray over local jobs"] = spread(shares, ".2f")
        row["Target for Ray"] = target("0.8", median(shares) >= 0.8)
    yield row

"""Batches, their executors and a search, each timed as a user would start it.

python benchmarks/experiments.py [checking] [jobs] [search] [matrix]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import LOOPBACK_ONLY, describe_machine, spread, verdict

import arena
from arena.experiments.batch_files.batch_file import write_batch

REPEATS = 3
EXAMPLES = Path(__file__).parents[1] / "examples"
EQUAL_RUNS = [{"name": "run", "game": "leduc", "agent": "nfsp", "games": 1_000_000, "seeds": 8}]
TIMED = """
import json, sys, time, arena
began = time.perf_counter()
with arena.executor(sys.argv[1], jobs=int(sys.argv[2])) as executor:
    ready = time.perf_counter()
    batch = arena.run_batch(json.loads(sys.argv[3]), sys.argv[4], executor=executor)
    seconds = ready - began, time.perf_counter() - ready
print(json.dumps([*seconds, [run.result.score for run in batch.runs]]))
"""


def checking():
    """Every run has its own settings; there are three games, learners and networks."""

    def listed(count):
        return [
            {
                "name": f"run-{at}",
                "game": ("leduc", "kuhn", "nolimit-holdem")[at % 3],
                "agent": ("nfsp", "dqn", "ppo")[at // 3 % 3],
                "games": 10_000 + at,
                "agent.learning_rate": (1 + at) / 1e6,
                "agent.hidden": [32 << (at // 9 % 3)] * 2,
            }
            for at in range(count)
        ]

    def seconds(path):
        began = time.perf_counter()
        command = [sys.executable, "-m", "arena", "run", path, "--dry-run"]
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - began

    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("csv", "json", "yaml"):
            medians = []
            for count in (27, 1000, 10_000):
                write_batch(path := Path(folder, f"runs.{suffix}"), listed(count))
                times = [seconds(path) for _ in range(REPEATS)]
                medians.append(statistics.median(times))
                print(f"{count:,} runs as {suffix}: {spread(times, '.2f')} s", flush=True)
            verdict("1,000 runs in under 3 s", medians[1] < 3)
            verdict("10,000 in at most ten times that", medians[2] <= 10 * medians[1])


def jobs():
    def timed(kind, count):
        with tempfile.TemporaryDirectory() as out:
            command = [sys.executable, "-c", TIMED, kind, str(count), json.dumps(EQUAL_RUNS), out]
            done = subprocess.run(
                [*LOOPBACK_ONLY * (kind == "ray"), *command],
                check=True,
                capture_output=True,
                text=True,
            )
        return json.loads(done.stdout.splitlines()[-1])

    ways = ("local", 1), ("local", 2), ("ray", 2)
    rounds = [[timed(*way) for way in ways] for _ in range(REPEATS)]
    for (kind, count), measured in zip(ways, zip(*rounds, strict=True), strict=True):
        start, work, _ = zip(*measured, strict=True)
        print(f"{kind}, {count} jobs: {spread(work, '.1f')} s, after {spread(start, '.1f')} s")
    gains = [one[1] / two[1] for one, two, _ in rounds]
    costs = [on_ray[1] / two[1] for _, two, on_ray in rounds]
    verdict(f"2 jobs are {spread(gains, '.2f')} times as fast", statistics.median(gains) >= 1.8)
    verdict(f"Ray takes {spread(costs, '.2f')} times as long", statistics.median(costs) <= 1.15)
    verdict("all give the same", all(way[2] == rounds[0][0][2] for each in rounds for way in each))


def search():
    with tempfile.TemporaryDirectory() as out, arena.executor(jobs=2) as executor:
        began = time.perf_counter()
        found = arena.search(EXAMPLES / "search.yaml", out, executor=executor, progress=False)
    pruned = sum(trial.status == "pruned" for trial in found.trials)
    print(f"{len(found.trials)} trials, {pruned} pruned, in {time.perf_counter() - began:.0f} s")
    print(found.best, found.importance, sep="\n")
    print(f"On fresh seeds, the start: {spread(found.start.scores, '.2f')}")
    print(f"and the winner: {spread(found.winner.scores, '.2f')}")
    verdict("the winner is better", max(found.winner.scores) < min(found.start.scores))


def matrix():
    with tempfile.TemporaryDirectory() as out, arena.executor(jobs=2) as executor:
        batch = arena.run_batch(EXAMPLES / "lab_matrix.csv", out, executor=executor)
        standings = arena.compare(out, "runs/lab-matrix").standings
    for row in standings:
        solving = f" in {row.seconds_to_solve:.0f} s" if row.solved_rate else ""
        print(
            f"{row.name}: {row.solved_rate:.0%} solved{solving}, {row.score:.0f} "
            f"({row.low:.0f} to {row.high:.0f}) after {row.seconds:.0f} s"
        )
    verdict("every cell is filled", all(run.status == "done" for run in batch.runs))


if __name__ == "__main__":
    describe_machine("optuna", "ray")
    parts = {part.__name__: part for part in (checking, jobs, search, matrix)}
    for name in sys.argv[1:] or parts:
        parts[name]()

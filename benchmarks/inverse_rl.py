"""Planning, and learning rewards from 100 demonstrations. Scores are exact, from the model."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from measuring import apart, describe_machine, peak_memory, spread, verdict

import arena

GAMES = ("gym:FrozenLake-v1", "gym:FrozenLake8x8-v1", "maze(map=0)", "maze(map=1)")
METHODS = {
    "max-margin": ("apprenticeship", {}),
    "projection": ("apprenticeship", {"irl.variant": "projection"}),
    "max-entropy": ("max-entropy", {}),
    "max-causal-entropy": ("max-causal-entropy", {}),
    "cloning": ("cloning", {}),
}


def plan_the_maze():
    """The seconds and the MB that it takes above the imports."""
    for module in ("games.builtin.maze", "games.world_model", "agents.algorithms.value_iteration"):
        import_module(f"arena.{module}")
    learner, world_model = arena.learner, arena.world_model
    before, start = peak_memory(), time.perf_counter()
    model = world_model("maze")
    learner("value-iteration", model.spec).solve(model).snapshot()
    return time.perf_counter() - start, peak_memory() - before


def planning(seeds, out):
    lake = "gym:FrozenLake8x8-v1"
    run = arena.train(lake, "value-iteration", out=out / "lake", progress=False)
    won = [arena.evaluate(lake, [run.policy], 1000, seed=seed).standings[0].mean for seed in seeds]
    print(f"8x8 lake: exactly {run.metrics[-1]['true_return']:.3f}; played {spread(won, '.3f')}")
    verdict("over half of its games reach the goal", min(won) > 0.5)
    seconds, memory = zip(*(apart(plan_the_maze) for _ in seeds), strict=True)
    print(f"maze: {spread(seconds, '.2f')} s, {spread(memory, '.0f')} MB above the import")
    verdict("under 0.5 s and 200 MB", max(seconds) < 0.5 and max(memory) < 200)
    demos, seconds = out / "maze.safetensors", []
    arena.record("maze", arena.train("maze", out=out / "maze", progress=False).policy, out=demos)
    for seed in seeds:
        command = ["irl", "maze", demos, "--method", "max-causal-entropy", "--out", out / str(seed)]
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "arena", *command], check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    print(f"max-causal-entropy on the maze, as a whole command: {spread(seconds, '.1f')} s")
    verdict("under 30 s", max(seconds) < 30)


def gaps(game, methods, seeds, out):
    model = arena.world_model(game)
    expert = arena.learner("value-iteration", model.spec).solve(model).snapshot()
    best, worst = model.score(expert), model.score(arena.load("random"))
    print(f"{game}: the expert scores {best:.3f}, and random play {worst:.3f}")
    for name in methods:
        (method, settings), closed, kept, seconds = METHODS[name], [], [], []
        for seed in seeds:
            demos, folder = arena.record(game, expert, 100, seed=seed), tempfile.mkdtemp(dir=out)
            options = {"seed": seed, "settings": settings, "out": folder, "progress": False}
            run = arena.imitate(game, demos, method, **options)
            closed.append(100 * (model.score(run.policy) - worst) / (best - worst))
            seconds.append(run.metrics[-1]["seconds"])
            if run.reward:
                solver = {key[6:]: value for key, value in settings_of(run) if "agent." in key}
                planned = arena.learner("value-iteration", model.spec, **solver)
                replanned = model.score(planned.settle(run.reward.world()).policy)
                kept.append(100 * (replanned - worst) / (best - worst))
        alone = f"; its reward alone {spread(kept, '.1f')}%" if kept else ""
        print(f"  {name}: {spread(closed, '.1f')}% in {spread(seconds, '.1f')} s{alone}")
        if kept:
            verdict("each seed closes 95% of the gap", min(closed) >= 95)


def settings_of(run):
    return json.loads((run.path / "config.json").read_text())["settings"].items()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["planning", "gaps"])
    parser.add_argument("--games", nargs="+", default=GAMES)
    parser.add_argument("--methods", nargs="+", default=list(METHODS))
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    options = parser.parse_args()
    describe_machine("gymnasium", "scipy")
    with tempfile.TemporaryDirectory() as scratch:
        if "planning" in options.parts:
            planning(options.seeds, Path(scratch))
        for game in options.games if "gaps" in options.parts else ():
            gaps(game, options.methods, options.seeds, Path(scratch))

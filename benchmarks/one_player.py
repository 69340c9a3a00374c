"""One-player games on their default settings: 3 seeds, each evaluated on 100 fresh games.

python benchmarks/one_player.py [classic] [lander] [doom] [pong] [memory] [curves]
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measuring import apart, describe_machine, spread, verdict, watched_training

import arena

SEEDS, GAMES, FRESH = (0, 1, 2), 100, 1000
KEPT = Path("runs/one-player-curves")


class Case(NamedTuple):
    game: str
    learner: str | None = None
    score: float | None = None
    """Without one, the whole interval of each seed must be above that of random play."""
    seconds: float | None = None


CARTPOLE = "gym:CartPole-v1"
GROUPS = {
    "classic": [
        *(Case(CARTPOLE, learner, 475) for learner in ("dqn", "sarsa", "pg", "ars")),
        Case("gym:FrozenLake-v1", "q-table", 0.70),
        Case("gym:Taxi-v4", "q-table", 7.5),
        Case("gym:Acrobot-v1", None, -100),
        Case("gym:MountainCar-v0", None, -110),
        Case("gym:Pendulum-v1", "ddpg", -200, 120),
    ],
    "lander": [
        Case("gym:LunarLander-v3", None, 200, 300),
        Case("gym:LunarLander-v3(continuous=true)", None, 200, 300),
    ],
    "doom": [Case("doom:Basic", None, 70, 600), Case("doom:HealthGathering", None, None, 1800)],
    "pong": [Case("gym:ALE/Pong-v5", None, None, 1800)],
}


def evaluated(game, entrant, seed=0):
    return arena.evaluate(game, [entrant], games=GAMES, seed=FRESH + seed).standings[0]


def ours(game, learner, seed):
    with tempfile.TemporaryDirectory() as folder:
        run = arena.train(game, learner, seed=seed, out=folder, progress=False)
    return run.metrics, evaluated(game, run.policy, seed)


def measure(case):
    runs = [apart(ours, case.game, case.learner, seed) for seed in SEEDS]
    scores, seconds = [run[1].mean for run in runs], [run[0][-1]["seconds"] for run in runs]
    name = f"{case.game} with {case.learner or 'its default learner'}"
    print(
        f"{name}: {spread(scores, '.2f')} in {spread(seconds)} s, {runs[0][0][-1]['steps']:,} steps"
    )
    if case.score is None:
        chance = apart(evaluated, case.game, "random")
        print(f"  random play: {chance.mean:.2f} ({chance.low:.2f} to {chance.high:.2f})")
        print("  lower ends of the seeds' intervals:", *(f"{run[1].low:.2f}" for run in runs))
        verdict(f"{name} is clearly above random", all(run[1].low > chance.high for run in runs))
        KEPT.mkdir(parents=True, exist_ok=True)
        curves = {"game": case.game, "random": chance.mean, "runs": [run[0] for run in runs]}
        (KEPT / f"{case.game.partition(':')[0]}.json").write_text(json.dumps(curves))
    else:
        verdict(f"{name} reaches {case.score}", statistics.median(scores) >= case.score)
    if case.seconds:
        verdict(f"within {case.seconds} s", statistics.median(seconds) <= case.seconds)


def memory():
    """Few updates, so that the replay fills soon. The checkpoint at the end counts."""
    settings = ["agent.replay=100000", "agent.updates_per_decision=0.001", "train.evaluations=1"]
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--steps", "101000", "--workers", "0", "--out", folder]
        flags += [word for setting in settings for word in ("--set", setting)]
        peak = max(watched_training("gym:ALE/Pong-v5", *flags)) / 1e9
    print(f"Peak memory with 100,000 steps of Pong in replay: {peak:.2f} GB")
    verdict("under 2 GB", peak < 2)


def curves():
    """From what `doom` and `pong` have kept."""
    from matplotlib.figure import Figure

    kept = [json.loads(path.read_text()) for path in sorted(KEPT.glob("*.json"))]
    figure = Figure(figsize=(4.5 * len(kept), 3.2), layout="constrained")
    for axes, case in zip(figure.subplots(1, len(kept), squeeze=False)[0], kept, strict=True):
        for seed, rows in zip(SEEDS, case["runs"], strict=True):
            minutes, scores = [row["seconds"] / 60 for row in rows], [row["payoff"] for row in rows]
            axes.plot(minutes, scores, marker=".", label=f"seed {seed}")
        axes.axhline(case["random"], color="grey", linestyle="--", label="random")
        axes.set(title=case["game"], xlabel="minutes of training", ylabel="score")
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(KEPT / "curves.png", dpi=100)


if __name__ == "__main__":
    describe_machine("gymnasium", "ale-py", "vizdoom")
    special = {"memory": memory, "curves": curves}
    for group in sys.argv[1:] or [*GROUPS, "memory", "curves"]:
        if group in special:
            special[group]()
        for case in () if group in special else GROUPS[group]:
            measure(case)

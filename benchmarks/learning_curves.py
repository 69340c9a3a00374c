"""Exploitability on Leduc over the same number of games, for each learner and scheme."""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from measuring import describe_machine, spread

import arena

GAMES = 10_000_000
PANELS: dict[str, dict[str, tuple[str, str, dict[str, Any]]]] = {
    "Mirror self-play": {name: (name, "mirror", {}) for name in ("nfsp", "mmd", "pg", "ppo")},
    "The other losses of pg": {
        loss: ("pg", "mirror", {"agent.loss": loss}) for loss in ("qpg", "rpg", "rm")
    },
    "Leagues and PSRO": {
        "mmd in a league": ("mmd", "league", {}),
        "dqn in PSRO": ("dqn", "psro", {}),
        "pg in PSRO": ("pg", "psro", {}),
    },
}


def curve(case: tuple[str, str, dict[str, Any]], seed: int) -> list[tuple[float, float]]:
    agent, scheme, settings = case
    with tempfile.TemporaryDirectory() as out:
        options: dict[str, Any] = {"games": GAMES, "seed": seed, "out": out, "settings": settings}
        run = arena.train("leduc", agent, selfplay=scheme, jobs=1, progress=False, **options)
        return [(row["games"] / 1e6, row["exploitability"]) for row in run.metrics]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--figure", type=Path, default=Path("docs/learning-curves.png"))
    options = parser.parse_args()
    describe_machine("torch", "numba")
    figure = Figure((12, 3.8), layout="constrained")
    # Nothing here reads the clock, so runs may share the machine.
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        runs = {
            (name, seed): pool.submit(curve, cases[name], seed)
            for cases in PANELS.values()
            for name, seed in product(cases, range(options.seeds))
        }
        for axes, title in zip(figure.subplots(1, len(PANELS), sharey=True), PANELS, strict=True):
            for name in PANELS[title]:
                games, values = np.array([runs[name, n].result() for n in range(options.seeds)]).T
                axes.plot(games[:, 0], np.median(values, axis=1), label=name)
                axes.fill_between(games[:, 0], values.min(axis=1), values.max(axis=1), alpha=0.2)
                print(f"{name}: {spread(values[-1].tolist(), '.3f')}", flush=True)
            axes.set(title=title, xlabel="million games", yscale="log", ylim=(0.05, 2))
            axes.set_yticks(ticks := [0.05, 0.1, 0.2, 0.5, 1, 2], labels=map(str, ticks))
            axes.grid(alpha=0.3)
            axes.legend()
    figure.axes[0].set_ylabel("exploitability, chips a game")
    figure.savefig(options.figure, dpi=100)


if __name__ == "__main__":
    main()

"""The speed of a tournament, and the games that its estimators save."""

import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median

from measuring import SEEDS, apart, beside, cases, spread, target

import arena

_FOLDER = tempfile.TemporaryDirectory()


@cache
def trained(game: str, games: int, agent: str | None = None) -> Path:
    agent = agent or ("nfsp" if game == "leduc" else None)
    out = Path(_FOLDER.name, f"{game}-{agent}-{games}")
    settings = {"train.snapshots": 20, "train.evaluations": 1}
    return arena.train(game, agent, games=games, out=out, settings=settings, progress=False).path


def two_networks() -> list[Path]:
    snapshots = sorted(trained("leduc", 2_000_000).glob("snapshots/*"))
    return [snapshots[-1], snapshots[4]]


def arena_speed(entrants: list[Path], seed: int) -> float:
    arena.evaluate("leduc", entrants, 100)  # imports and compiles
    start = time.monotonic()
    arena.evaluate("leduc", entrants, 2_000_000, seed=seed, jobs=1)
    return 2_000_000 / (time.monotonic() - start)


def rlcard_speed(seed: int) -> float:
    import rlcard
    import torch
    from rlcard.agents import DQNAgent
    from rlcard.utils import tournament

    torch.set_num_threads(1)
    env = rlcard.make("leduc-holdem", {"seed": seed})
    shapes = {"num_actions": env.num_actions, "state_shape": env.state_shape[0]}
    env.set_agents([DQNAgent(**shapes, mlp_layers=[64, 64]) for _ in range(2)])
    start = time.monotonic()
    tournament(env, 5000)
    return 5000 / (time.monotonic() - start)


def saved(game, entrants, games, least):
    """The games that plain play needs for the same interval, over those of each estimator."""

    def variance(estimator, seed):
        row = arena.evaluate(game, entrants, games, seed=seed, estimator=estimator).standings[0]
        return (row.high - row.low) ** 2

    plain = sum(variance("plain", seed) for seed in range(10)) / 10
    duplicate, aivat = (
        [plain / variance(estimator, seed) for seed in SEEDS]
        for estimator in ("duplicate", "aivat")
    )
    return {
        "`duplicate`": spread(duplicate, ".1f"),
        "`aivat`": spread(aivat, ".1f"),
        "Target for `aivat`": target(str(least), median(aivat) >= least),
    }


@cases(["leduc"])
def tournaments(game):
    pairs = [(apart(arena_speed, two_networks(), s), apart(rlcard_speed, s)) for s in SEEDS]
    ours, theirs = zip(*pairs, strict=True)
    yield {"Game": f"`{game}`"} | beside(ours, "RLCard", theirs, 100)


@cases(["leduc", "nolimit-holdem"])
def estimators(game):
    if game == "leduc":
        yield {"Match": "`leduc`, two networks"} | saved(game, two_networks(), 100_000, 10)
    else:
        match = f"`{game}`, `pretrained` against `rule`"
        yield {"Match": match} | saved(game, ["pretrained", "rule"], 30_000, 5)

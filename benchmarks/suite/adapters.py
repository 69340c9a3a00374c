"""Steps a second of other libraries' games: in a bare loop, through arena, and in two workers."""

import random
import time

import numpy as np
from measuring import SEEDS, apart, beside, cases

from suite.steps import Play, openspiel_play, rlcard_play

GAMES = (
    "openspiel:leduc_poker",
    "openspiel:tic_tac_toe",
    "openspiel:gin_rummy",
    "openspiel:chess",
    *(
        f"rlcard:{name}"
        for name in ("blackjack", "leduc-holdem", "limit-holdem", "no-limit-holdem")
    ),
    *(f"rlcard:{name}" for name in ("uno", "mahjong", "gin-rummy", "bridge", "doudizhu")),
    "pettingzoo:classic.connect_four_v3",
)
IN_WORKERS = "rlcard:mahjong in two workers"
SECONDS, TURNS = 1, 10


def through_arena(game: str, seed: int, workers: int) -> Play:
    import arena

    env = arena.make(game, seed=seed, workers=workers)
    env.reset()
    ended = 0
    while ended < env.tables:  # openings cost less than the rest of a game, or more
        ended += env.step(env.sample_actions()).terminated.sum()
    return lambda: len(env.step(env.sample_actions()).player)


def pettingzoo_play(name: str, _: int, seed: int) -> Play:
    from pettingzoo import make

    env, rng = make("aec", name.replace(".", "/")), random.Random(seed)

    def play() -> int:
        env.reset()
        steps = 0
        while not (last := env.last())[2]:
            env.step(rng.choice(last[0]["action_mask"].nonzero()[0].tolist()))
            steps += 1
        return steps

    return play


def player(game: str, workers: int | None, seed: int) -> Play:
    """Without a number of workers, it is the bare loop."""
    if workers is not None:
        return through_arena(game, seed, workers)
    library, _, name = game.partition(":")
    loops = {"openspiel": openspiel_play, "rlcard": rlcard_play, "pettingzoo": pettingzoo_play}
    return loops[library](name, 1, seed)


def stretch(play: Play, seconds: float) -> tuple[int, float]:
    steps, start = 0, time.monotonic()
    while (spent := time.monotonic() - start) < seconds:
        steps += play()
    return steps, spent


def speeds(game: str, ways: tuple[int | None, int], seed: int) -> list[float]:
    """By the wall clock. The ways take turns, so that a machine's slow spells fall on both."""
    plays = [player(game, way, seed) for way in ways]
    for play in plays:
        play()
    turns = [[stretch(play, SECONDS / TURNS) for play in plays] for _ in range(TURNS)]
    steps, spent = np.sum(turns, axis=0).T
    return (steps / spent).tolist()


def all_seeds(game: str, ways: tuple[int | None, int]) -> list[list[float]]:
    return [speeds(game, ways, seed) for seed in SEEDS]


@cases([*GAMES, IN_WORKERS])
def adapters(case):
    game, _, rest = case.partition(" ")
    ways, peer, least = ((0, 2), "No workers", 1.6) if rest else ((None, 0), "Bare loop", 0.8)
    theirs, ours = zip(*apart(all_seeds, game, ways), strict=True)
    yield {"Game": f"`{game}` {rest}".strip()} | beside(ours, peer, theirs, least)

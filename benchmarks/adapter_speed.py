"""Steps a second of other libraries' games: in a bare loop, through arena, and in two workers."""

import argparse
import random
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
from measuring import apart, describe_machine, spread, verdict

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
SLOW_GAME = "rlcard:mahjong"
TURNS = 10
Play = Callable[[], int]  # plays a little, and says how many steps that was


def through_arena(game: str, seed: int, workers: int) -> Play:
    import arena

    env = arena.make(game, seed=seed, workers=workers)
    env.reset()
    ended = 0
    while ended < env.tables:  # openings cost less than the rest of a game, or more
        ended += env.step(env.sample_actions()).terminated.sum()
    return lambda: len(env.step(env.sample_actions()).player)


def openspiel(name: str, rng: random.Random) -> Play:
    import pyspiel

    game = pyspiel.load_game(name)
    recalls = game.get_type().provides_information_state_tensor
    observe = (
        pyspiel.State.information_state_tensor if recalls else pyspiel.State.observation_tensor
    )

    def play() -> int:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():  # the chance of these games is uniform
                observe(state)
                steps += 1
            state.apply_action(rng.choice(state.legal_actions()))
        return steps

    return play


def rlcard(name: str, rng: random.Random) -> Play:
    from rlcard import make

    env = make(name, {"seed": rng.getrandbits(31)})

    def play() -> int:
        (state, _), steps = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(rng.choice(list(state["legal_actions"])))
            steps += 1
        env.get_payoffs()
        return steps

    return play


def pettingzoo(name: str, rng: random.Random) -> Play:
    from pettingzoo import make

    env = make("aec", name.replace(".", "/"))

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
    loops = {"openspiel": openspiel, "rlcard": rlcard, "pettingzoo": pettingzoo}
    return loops[library](name, random.Random(seed))


def stretch(play: Play, seconds: float) -> tuple[int, float]:
    steps, start = 0, time.monotonic()
    while (spent := time.monotonic() - start) < seconds:
        steps += play()
    return steps, spent


def speeds(game: str, ways: tuple[int | None, int], seed: int, seconds: float) -> list[float]:
    """By the wall clock. The ways take turns, so that a machine's slow spells fall on both."""
    plays = [player(game, way, seed) for way in ways]
    for play in plays:
        play()
    turns = [[stretch(play, seconds / TURNS) for play in plays] for _ in range(TURNS)]
    steps, spent = np.sum(turns, axis=0).T
    return (steps / spent).tolist()


def all_seeds(game: str, ways: tuple[int | None, int], seeds: int, seconds: float) -> list[Any]:
    return [speeds(game, ways, seed, seconds) for seed in range(seeds)]


def compare(game: str, ways: tuple[int | None, int], options: argparse.Namespace) -> float:
    pairs = apart(all_seeds, game, ways, options.seeds, options.seconds)
    before, after = zip(*pairs, strict=True)
    ratios = [ours / theirs for theirs, ours in pairs]
    print(f"{game:36}{spread(before):32}{spread(after):32}{spread(ratios, '.2f')}", flush=True)
    return median(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=2)
    options = parser.parse_args()
    describe_machine("open_spiel", "rlcard", "pettingzoo")
    print(f"{'':36}{'bare loop':32}arena")
    worst = min(compare(game, (None, 0), options) for game in GAMES)
    verdict(f"at least {worst:.0%} of the bare loop; the target is 80%", worst >= 0.8)
    print(f"{'':36}{'no workers':32}two workers")
    gain = compare(SLOW_GAME, (0, 2), options)
    verdict(f"two workers give {gain:.2f}x; the target is 1.6x", gain >= 1.6)


if __name__ == "__main__":
    main()

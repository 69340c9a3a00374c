"""Leduc steps per CPU second under uniformly random play, with observations and legal actions."""

import argparse
import random
import time
from collections.abc import Callable
from statistics import median

from measuring import apart, describe_machine, spread, verdict

TABLES = (1024, 4096, 16_384, 65_536)
Play = Callable[[], int]  # plays a little, and says how many steps that was


def arena_play(tables: int, seed: int) -> Play:
    import arena

    env = arena.make("leduc", tables=tables, seed=seed)
    env.reset()

    def play() -> int:
        env.step(env.sample_actions())
        return tables

    return play


def pgx_play(tables: int, seed: int) -> Play:
    """The choice, the step and the next deal are one compiled function."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    game = pgx.make("leduc_holdem")
    step = jax.vmap(auto_reset(game.step, game.init))

    @jax.jit
    def move(state: pgx.State, key: jax.Array) -> tuple[pgx.State, jax.Array]:
        key, choice, chance = jax.random.split(key, 3)
        actions = act_randomly(choice, state.legal_action_mask)
        return step(state, actions, jax.random.split(chance, tables)), key

    key = jax.random.PRNGKey(seed)
    carried = jax.vmap(game.init)(jax.random.split(key, tables)), key

    def play() -> int:
        nonlocal carried
        carried = jax.block_until_ready(move(*carried))
        return tables

    return play


def openspiel_play(_: int, seed: int) -> Play:
    import pyspiel

    game, rng = pyspiel.load_game("leduc_poker"), random.Random(seed)

    def play() -> int:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():  # Leduc's chance is uniform
                state.information_state_tensor()
                steps += 1
            state.apply_action(rng.choice(state.legal_actions()))
        return steps

    return play


def rlcard_play(_: int, seed: int) -> Play:
    import rlcard

    env, rng = rlcard.make("leduc-holdem", {"seed": seed}), random.Random(seed)

    def play() -> int:
        (state, _), steps = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(rng.choice(list(state["legal_actions"])))
            steps += 1
        return steps

    return play


def speed(prepare: Callable[[int, int], Play], tables: int, seed: int, seconds: float) -> float:
    play = prepare(tables, seed)
    for _ in range(10):  # compiles
        play()
    steps, start, end = 0, time.process_time(), time.monotonic() + seconds
    while time.monotonic() < end:
        steps += play()
    return steps / (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=2)
    options = parser.parse_args()
    describe_machine("numba", "pgx", "jax", "open_spiel", "rlcard")
    contenders = {
        **{("arena", tables): arena_play for tables in TABLES},
        **{("Pgx", tables): pgx_play for tables in TABLES},
        ("OpenSpiel", 1): openspiel_play,
        ("RLCard", 1): rlcard_play,
    }
    speeds: dict[tuple[str, int], list[float]] = {contender: [] for contender in contenders}
    for seed in range(options.seeds):  # in turn, so that a slow spell of the machine hits all
        for (name, tables), prepare in contenders.items():
            speeds[name, tables].append(apart(speed, prepare, tables, seed, options.seconds))
    for (name, tables), measured in speeds.items():
        print(f"{name:10}{tables:7,} tables  {spread(measured)}")
    ratio = median(speeds["arena", 16_384]) / max(median(speeds["Pgx", n]) for n in TABLES)
    verdict(f"arena's default is {ratio:.1f}x Pgx's best size; the target is 10x", ratio >= 10)


if __name__ == "__main__":
    main()

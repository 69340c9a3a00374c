"""Steps per CPU second under uniformly random play, with observations and legal actions."""

import random
from collections import defaultdict
from collections.abc import Callable
from statistics import median

from measuring import SEEDS, apart, beside, cases, cpu_rate

SECONDS = 1
BOARDS = ("connect-four", 4096, "ConnectFour-v1"), ("othello", 2048, "Othello-v1")
CARD_GAMES = ("hearts", "spades", "gin-rummy")
_HOLDEM = (
    "universal_poker(numPlayers=2,numRounds=4,numSuits=4,numRanks=13,numHoleCards=2,"
    "numBoardCards=0 3 1 1,blind=2 1,firstPlayer=2 1 1 1,{})"
)
Play = Callable[[], int]  # plays a little, and says how many steps that was


def arena_play(name: str, tables: int, seed: int) -> Play:
    import arena

    env = arena.make(name, tables=tables, seed=seed)
    env.reset()

    def play() -> int:
        env.step(env.sample_actions())
        return tables

    return play


def pgx_play(name: str, tables: int, seed: int) -> Play:
    """The choice, the step and the next deal are one compiled function."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    game = pgx.make(name)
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


def envpool_play(name: str, tables: int, seed: int) -> Play:
    """On one thread, with arena's own choice of random moves."""
    import envpool
    import numpy as np

    from arena.core.sampling import uniform_actions

    env = envpool.make(name, "gymnasium", num_envs=tables, num_threads=1, seed=seed)
    info, rng = env.reset()[1], np.random.default_rng(seed)

    def play() -> int:
        nonlocal info
        actions = uniform_actions(info["legal_action_mask"], rng).astype(np.int32)
        info = env.step(actions, info["env_id"])[-1]
        return tables

    return play


def openspiel_play(name: str, _: int, seed: int) -> Play:
    import pyspiel

    game, rng = pyspiel.load_game(name), random.Random(seed)
    recalls = game.get_type().provides_information_state_tensor
    observe = getattr(pyspiel.State, f"{'information_state' if recalls else 'observation'}_tensor")

    def play() -> int:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():  # all chance here is uniform
                observe(state)
                steps += 1
            state.apply_action(rng.choice(state.legal_actions()))
        return steps

    return play


def rlcard_play(name: str, _: int, seed: int) -> Play:
    import rlcard

    env, rng = rlcard.make(name, {"seed": seed}), random.Random(seed)

    def play() -> int:
        (state, _), steps = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(rng.choice(list(state["legal_actions"])))
            steps += 1
        env.get_payoffs()
        return steps

    return play


def speed(prepare: Callable[..., Play], name: str, tables: int, seed: int) -> float:
    return cpu_rate(prepare(name, tables, seed), SECONDS, warm_ups=10)


CONTENDERS = {  # by game: who, how, under which name, and on how many tables.
    "leduc": [
        ("arena", arena_play, "leduc", 16_384),
        *(("Pgx", pgx_play, "leduc_holdem", tables) for tables in (1024, 4096, 16_384, 65_536)),
        ("OpenSpiel", openspiel_play, "leduc_poker", 1),
        ("RLCard", rlcard_play, "leduc-holdem", 1),
    ],
    "nolimit-holdem": [
        ("arena", arena_play, "nolimit-holdem", 1024),
        ("OpenSpiel", openspiel_play, _HOLDEM.format("stack=200 200,bettingAbstraction=fchpa"), 1),
        ("RLCard", rlcard_play, "no-limit-holdem", 1),
    ],
    "limit-holdem": [
        ("arena", arena_play, "limit-holdem", 1024),
        (
            "OpenSpiel",
            openspiel_play,
            _HOLDEM.format("betting=limit,raiseSize=2 2 4 4,maxRaises=4 4 4 4"),
            1,
        ),
        ("RLCard", rlcard_play, "limit-holdem", 1),
    ],
    "doudizhu": [
        ("arena", arena_play, "doudizhu", 1024),
        ("OpenSpiel", openspiel_play, "dou_dizhu", 1),
        ("RLCard", rlcard_play, "doudizhu", 1),
    ],
    **{
        game: [
            ("arena", arena_play, game, 1024),
            ("OpenSpiel", openspiel_play, game.replace("-", "_"), 1),
        ]
        for game in CARD_GAMES
    },
    "uno": [("arena", arena_play, "uno", 2048), ("RLCard", rlcard_play, "uno", 1)],
    **{
        game: [
            ("arena", arena_play, game, default),
            *(("Pgx", pgx_play, game.replace("-", "_"), tables) for tables in (1024, 16_384)),
            *(("EnvPool", envpool_play, pooled, tables) for tables in (256, 4096)),
        ]
        for game, default, pooled in BOARDS
    },
}
TARGETS = dict.fromkeys(CONTENDERS, (("RLCard",), 100)) | {"leduc": (("Pgx",), 10)}
TARGETS |= {game: (("Pgx", "EnvPool"), 3) for game, _, _ in BOARDS}
TARGETS |= dict.fromkeys(CARD_GAMES, (("OpenSpiel",), 20))


@cases(CONTENDERS)
def steps(game):
    """Each peer is shown with its best number of tables."""
    speeds = defaultdict(lambda: defaultdict(list))
    for seed in SEEDS:  # in turn, so that a slow spell of the machine hits all
        for who, prepare, name, tables in CONTENDERS[game]:
            speeds[who][tables].append(apart(speed, prepare, name, tables, seed))
    best = {who: max(by_tables.values(), key=median) for who, by_tables in speeds.items()}
    ours, (peers, least) = best.pop("arena"), TARGETS[game]
    for peer, theirs in best.items():
        yield {"Game": f"`{game}`"} | beside(ours, peer, theirs, least * (peer in peers))

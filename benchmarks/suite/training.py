"""Training speed, beside the same method in another library."""

import tempfile
from functools import partial

from measuring import SEEDS, apart, beside, cases
from peers import openspiel_nfsp, rlcard_agent, rlcard_dmc_speed

import arena

SECONDS, DMC_SECONDS, PHANTOM_STEPS = 10, 20, 10_000_000


def ours(seed, game, learner, unit="games", **options):
    """Evaluations on the way, snapshots and checkpoints are on the clock."""
    with tempfile.TemporaryDirectory() as out:
        last = arena.train(game, learner, seed=seed, out=out, progress=False, **options).metrics[-1]
    return last[unit] / last["seconds"]


def openspiel(seed, game, speed):
    return getattr(openspiel_nfsp(game, SECONDS, seed, scored=False), speed)


def rlcard(seed, game, learner):
    return rlcard_agent(game, learner, SECONDS, seed).games_per_second


def rlcard_dmc(seed, actors):
    return rlcard_dmc_speed(actors, DMC_SECONDS)


CASES = {  # arena's run, each peer's, and the target
    "NFSP in `leduc`": (
        partial(ours, game="leduc", learner="nfsp", time=SECONDS, jobs=1),
        {
            "OpenSpiel": partial(openspiel, game="leduc_poker", speed="games_per_second"),
            "RLCard": partial(rlcard, game="leduc-holdem", learner="nfsp"),
        },
        100,
    ),
    "DMC in `doudizhu`": (
        partial(ours, game="doudizhu", learner="dmc", time=DMC_SECONDS),
        {f"RLCard, {n} actor{'s' * (n > 1)}": partial(rlcard_dmc, actors=n) for n in (1, 2)},
        30,
    ),
    **{
        f"DQN in `rlcard:{game}`": (
            partial(ours, game=f"rlcard:{game}", learner="dqn", opponent="random", time=SECONDS),
            {"RLCard": partial(rlcard, game=game, learner="dqn")},
            10,
        )
        for game in ("leduc-holdem", "uno")
    },
    "MMD in `phantom-ttt`, in steps": (
        partial(ours, game="phantom-ttt", learner="mmd", unit="steps", steps=PHANTOM_STEPS, jobs=1),
        {"OpenSpiel's NFSP": partial(openspiel, game="phantom_ttt", speed="steps_per_second")},
        20,
    ),
}


@cases(CASES)
def training(case):
    own, peers, least = CASES[case]
    rounds = [[apart(measure, seed) for measure in (own, *peers.values())] for seed in SEEDS]
    our_speeds, *others = zip(*rounds, strict=True)
    for peer, theirs in zip(peers, others, strict=True):
        yield {"Training": case} | beside(our_speeds, peer, theirs, least)

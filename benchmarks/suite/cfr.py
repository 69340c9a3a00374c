"""CFR+ and MCCFR, beside OpenSpiel's in C++."""

import math
import tempfile
import time
from statistics import median

from measuring import SEEDS, apart, beside, cases, spread

GAMES = {  # OpenSpiel's name, the exploitability to reach, and the deals between two looks
    "kuhn": ("kuhn_poker", 0.003, 10_000),
    "leduc": ("leduc_poker", 0.1, 20_000),
    "liars-dice": ("liars_dice", 0.1, 10_000),
}
MOST_LOOKS, SECONDS = 50, 3


def ours(game, seed):
    """Seconds of learning alone."""
    import arena
    from arena.agents.policies.mixture import behaviour
    from arena.games.catalog import find_game
    from arena.tournament.exploitability import exploit_tree

    found, (_, target, deals), spent = find_game(game), GAMES[game], 0.0
    with tempfile.TemporaryDirectory() as out:  # which compiles
        arena.train(game, "mccfr", games=1, out=out, progress=False)
    learner, tree, done = arena.learner("mccfr", found.spec, seed=seed), found.tree(), 0
    learner.set_game(found)
    for look in range(1, MOST_LOOKS + 1):
        began = time.process_time()
        while done < look * deals:
            done += learner.iterate(0).deals
        spent += time.process_time() - began
        if exploit_tree(tree, behaviour(tree, learner.snapshot())).exploitability <= target:
            return spent
    return math.inf


def theirs(game, seed):
    import pyspiel

    name, target, deals = GAMES[game]
    rules, spent = pyspiel.load_game(name), 0.0
    solver = pyspiel.ExternalSamplingMCCFRSolver(rules, seed)
    for _ in range(MOST_LOOKS):
        began = time.process_time()
        for _ in range(deals):
            solver.run_iteration()
        spent += time.process_time() - began
        if pyspiel.exploitability(rules, solver.average_policy()) <= target:
            return spent
    return math.inf


def our_iterations():
    import arena

    with tempfile.TemporaryDirectory() as out:
        last = arena.train("leduc", "cfr", time=SECONDS, out=out, progress=False).metrics[-1]
    return last["games"] / last["seconds"]


def their_iterations():
    import pyspiel

    solver = pyspiel.CFRPlusSolver(pyspiel.load_game("leduc_poker"))
    iterations, start = 0, time.monotonic()
    while (spent := time.monotonic() - start) < SECONDS:
        solver.evaluate_and_update_policy()
        iterations += 1
    return iterations / spent


@cases(["CFR+", *GAMES])
def cfr(case):
    if case == "CFR+":
        own, peer = zip(
            *((apart(our_iterations), apart(their_iterations)) for _ in SEEDS), strict=True
        )
        yield {"Measure": "CFR+ in `leduc`: iterations a second"} | beside(
            own, "OpenSpiel", peer, 20
        )
        return
    pairs = [(apart(ours, case, seed), apart(theirs, case, seed)) for seed in SEEDS]
    own, peer = zip(*pairs, strict=True)
    yield {
        "Measure": f"MCCFR in `{case}`: seconds to {GAMES[case][1]}",
        "arena": spread(own, ".2f"),
        "Peer": f"OpenSpiel: {spread(peer, '.2f')}",
        "Ratio": f"{median(peer) / median(own):.1f}x",
    }

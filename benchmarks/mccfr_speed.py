"""The time that MCCFR takes to a given exploitability, beside OpenSpiel's in C++."""

import argparse
import math
import tempfile
import time
from statistics import median

from measuring import apart, describe_machine, spread

GAMES = {  # OpenSpiel's name, the exploitability to reach, and the deals between two looks
    "kuhn": ("kuhn_poker", 0.003, 10_000),
    "leduc": ("leduc_poker", 0.1, 20_000),
    "liars-dice": ("liars_dice", 0.1, 10_000),
}
MOST_LOOKS = 50


def ours(game, seed):
    """Seconds of learning alone, and deals."""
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
            return spent, done
    return math.inf, done


def theirs(game, seed):
    import pyspiel

    name, target, deals = GAMES[game]
    rules, spent = pyspiel.load_game(name), 0.0
    solver = pyspiel.ExternalSamplingMCCFRSolver(rules, seed)
    for look in range(1, MOST_LOOKS + 1):
        began = time.process_time()
        for _ in range(deals):
            solver.run_iteration()
        spent += time.process_time() - began
        if pyspiel.exploitability(rules, solver.average_policy()) <= target:
            return spent, look * deals
    return math.inf, MOST_LOOKS * deals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    describe_machine("numba", "open_spiel")
    for game, (_, target, _) in GAMES.items():
        pairs, medians = (
            [(apart(ours, game, seed), apart(theirs, game, seed)) for seed in seeds],
            [],
        )
        for who, results in zip(("arena", "OpenSpiel"), zip(*pairs, strict=True), strict=True):
            seconds, deals = zip(*results, strict=True)
            medians.append(median(seconds))
            print(f"{game} to {target}: {who:10}{spread(seconds, '.3f')} s, {spread(deals)} deals")
        print(f"arena's lead is {medians[1] / medians[0]:.0f}x", flush=True)


if __name__ == "__main__":
    main()

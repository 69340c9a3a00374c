"""Exact exploitability in large games, from a cold start and on all cores."""

import time

from measuring import apart, cases, peak_memory, target

import arena
from arena.agents.policies.mixture import behaviour
from arena.core.system.threads import cores
from arena.games.catalog import find_game
from arena.poker.flop import FlopGame
from arena.tournament.exploitability import exploit_tree

# Information states, as Rudolph et al. count them; and the targets, in minutes and in GB.
GAMES = {
    "phantom-ttt": (5_990_669, 10, 4),
    "dark-hex": (6_072_917, 10, 4),
    "phantom-ttt(abrupt=true)": (23_310_269, 25, 12),
    "dark-hex(abrupt=true)": (27_325_277, 25, 12),
}
FLOP, MBB_A_CHIP, FLOP_TARGET = "flop-holdem", 10, 5
ITERATIONS_A_LOOK = 20


def judge_network(name: str) -> tuple[int, float, float, float]:
    """A new network plays uniformly, and takes as long to ask as a trained one."""
    start, game = time.perf_counter(), find_game(name)
    policy = arena.learner("mmd", game.spec, hidden=[128, 128]).snapshot()
    tree = game.streamed_tree(cores(), progress=False)
    found = exploit_tree(tree, behaviour(tree, policy))
    return len(tree.legal), found.nash_conv, time.perf_counter() - start, peak_memory()


def solve_flop_holdem() -> tuple[float, int, float, float]:
    start, game = time.perf_counter(), FlopGame(find_game(FLOP), cores(), progress=False)
    cfr, gains = game.solver(), float("inf")
    while gains > FLOP_TARGET and cfr.iterations < 1000:
        with cfr.on_threads(cores()):
            for _ in range(ITERATIONS_A_LOOK):
                cfr.iterate()
        values, best = game.payoffs(cfr)
        gains = MBB_A_CHIP * (best - values).sum()
    return gains, cfr.iterations, time.perf_counter() - start, peak_memory()


@cases(["phantom-ttt", "dark-hex", FLOP])
def exact(game):
    if game == FLOP:
        gains, iterations, seconds, peak = apart(solve_flop_holdem)
        result = f"Solved to {gains:.1f} mbb in {iterations} iterations"
        aim = target(f"{FLOP_TARGET} mbb", gains <= FLOP_TARGET)
    else:
        published, minutes, gigabytes = GAMES[game]
        states, nash_conv, seconds, peak = apart(judge_network, game)
        result = f"{states:,} information states; NashConv {nash_conv:.4f}"
        holds = states == published and seconds < 60 * minutes and peak < 1000 * gigabytes
        aim = target(f"The published count, {minutes} minutes, {gigabytes} GB", holds)
    cost = {"Seconds": f"{seconds:.0f}", "Memory": f"{peak / 1000:.1f} GB"}
    yield {"Game": f"`{game}`", "Result": result, **cost, "Target": aim}


@cases(game for game in GAMES if "abrupt" in game)
def abrupt(game):
    return exact(game)

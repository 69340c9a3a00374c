"""Exact exploitability in large games: its time and memory, and the figures that are known.

python benchmarks/exact_games.py [GAME... | speed]

Each game is judged in a process of its own, from a cold start, on all cores.
"""

import argparse
import tempfile
import time
from statistics import median

from measuring import apart, describe_machine, peak_memory, spread, verdict
from peers import openspiel_nfsp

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
SPEED, SPEED_TARGET, STEPS, PEER_SECONDS, SEEDS = "speed", 20, 10_000_000, 20, range(3)


def judge_network(name: str) -> tuple[int, float, float, float]:
    """A new network plays uniformly, and takes as long to ask as a trained one."""
    start, game = time.perf_counter(), find_game(name)
    policy = arena.learner("mmd", game.spec, hidden=[128, 128]).snapshot()
    tree = game.streamed_tree(cores(), progress=False)
    found = exploit_tree(tree, behaviour(tree, policy))
    return len(tree.legal), found.nash_conv, time.perf_counter() - start, peak_memory()


def solve_flop_holdem() -> None:
    start, game = time.perf_counter(), FlopGame(find_game(FLOP), cores(), progress=False)
    cfr, gains = game.solver(), float("inf")
    while gains > FLOP_TARGET and cfr.iterations < 1000:
        with cfr.on_threads(cores()):
            for _ in range(ITERATIONS_A_LOOK):
                cfr.iterate()
        values, best = game.payoffs(cfr)
        gains = MBB_A_CHIP * (best - values).sum()
    cost = f"{time.perf_counter() - start:.0f} s and {peak_memory() / 1000:.1f} GB"
    claim = f"{FLOP}: {gains:.1f} mbb after {cfr.iterations} iterations, {cost}"
    verdict(f"{claim}; the target is {FLOP_TARGET}", gains <= FLOP_TARGET)
    print(f"The big blind's value is {MBB_A_CHIP * values[0]:+.1f} mbb", flush=True)


def mmd_speed(seed: int) -> float:
    """Steps a second, on one core."""
    with tempfile.TemporaryDirectory() as out:
        options = {"seed": seed, "out": out, "jobs": 1, "progress": False}
        last = arena.train("phantom-ttt", "mmd", steps=STEPS, **options).metrics[-1]
    return last["steps"] / last["seconds"]


def compare_speeds() -> None:
    own, peer = [], []
    for seed in SEEDS:
        own.append(apart(mmd_speed, seed))
        (result,) = apart(openspiel_nfsp, "phantom_ttt", [PEER_SECONDS], seed, False)
        peer.append(result.steps_per_second)
    print(f"Steps a second: mmd {spread(own)}, OpenSpiel's NFSP {spread(peer)}")
    ratio = median(own) / median(peer)
    verdict(f"{ratio:.0f}x OpenSpiel; the target is {SPEED_TARGET}x", ratio >= SPEED_TARGET)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cases = [*GAMES, FLOP, SPEED]
    parser.add_argument("games", nargs="*", help=f"from {', '.join(cases)}")
    names = parser.parse_args().games or cases
    if unknown := set(names) - set(cases):
        parser.error(f"there is no game {min(unknown)}")
    describe_machine("torch", "numba", "open_spiel")
    for name in names:
        if name == SPEED:
            compare_speeds()
            continue
        if name == FLOP:
            apart(solve_flop_holdem)
            continue
        (published, minutes, gigabytes), (states, nash_conv, seconds, peak) = (
            GAMES[name],
            apart(judge_network, name),
        )
        verdict(f"{name}: {states:,} information states", states == published)
        claim = f"NashConv {nash_conv:.4f} in {seconds:.0f} s and {peak / 1000:.1f} GB"
        holds = seconds < 60 * minutes and peak < 1000 * gigabytes
        verdict(f"{claim}; the targets are {minutes} minutes and {gigabytes} GB", holds)


if __name__ == "__main__":
    main()

"""Hearts, spades and gin rummy: an agent against outside opponents, and what a search adds to it.

python benchmarks/card_strength.py [CASE...] [--agent ENTRANT | --time 10m [--keep FOLDER]]

It judges `pretrained`, unless it is given an agent, or a time for which to train one.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator

import numpy as np
from measuring import describe_machine, lead, verdict, watched_training
from scipy.stats import binomtest, sem

import arena
from arena.agents.search.evaluators import PolicyRollouts
from arena.agents.search.improvement import improve
from arena.core.streams import EVALUATION_DEALS

MEMORY_TARGET = 3e9
FRESH = 2000  # a seed of deals on which no setting was chosen
RULE_GAMES, ISMCTS_GAMES, SIMPLE_GAMES = 40_000, 400, 40_000
SEARCHED_GAMES = {"hearts": 400, "spades": 600, "gin-rummy": 200, "doudizhu": 400}
SIMULATIONS, TIMED_GAMES, SEARCHES = 1000, 2, 16
Claims = Iterator[tuple[str, bool]]


def is_ahead(game: str, entrant: str, rival: str, games: int) -> tuple[str, bool]:
    mean, low, high = lead(game, entrant, rival, games, seed=FRESH)
    return f"{mean:+.3g} ± {(high - low) / 2:.2g} in {games:,} games", low > 0


def in_each_seat(game: str, entrant: str, rival: str, games: int) -> np.ndarray:
    """[games, seats]: payoffs, the entrant's first. The rival has all other seats."""
    own = game.removeprefix("openspiel:").replace("_", "-")
    agent, other, payoffs = arena.load(entrant, own), arena.load(rival, game), []
    with arena.make(game, 100, seed=FRESH) as env:
        seats = env.spec.seats
        for seat, deals in enumerate(np.split(EVALUATION_DEALS + np.arange(games), seats)):
            seated = [agent if each == seat else other for each in range(seats)]
            payoffs.append(np.roll(env.run(seated, deals)[1], -seat, axis=1))
    return np.concatenate(payoffs)


def beats_rule(game: str, entrant: str) -> Claims:
    figure, holds = is_ahead(game, entrant, "rule", RULE_GAMES)
    yield f"{game}: against rule {figure}", holds


def beats_ismcts(game: str, entrant: str) -> Claims:
    payoffs = in_each_seat("openspiel:hearts", entrant, "ismcts(simulations=1000)", ISMCTS_GAMES)
    leads = payoffs[:, 0] - payoffs[:, 1:].mean(axis=1)
    mean, margin = leads.mean(), 1.96 * sem(leads)
    yield f"leads three IS-MCTS bots by {mean:+.2f} ± {margin:.2f} points", mean > margin


def beats_simple(game: str, entrant: str) -> Claims:
    """A hand that nobody wins is no win."""
    payoffs = in_each_seat("openspiel:gin_rummy", entrant, "simple", SIMPLE_GAMES)[:, 0]
    wins = binomtest(int((payoffs > 0).sum()), len(payoffs))
    low, high = wins.proportion_ci()
    share = f"{wins.statistic:.1%} ({low:.1%} to {high:.1%}) of all deals"
    points = f"{payoffs.mean():+.2f} ± {1.96 * sem(payoffs):.2f} points a deal"
    yield f"wins {share} against simple, and {points}; the target is 60%", wins.statistic >= 0.6


def gains_by_search(game: str, entrant: str) -> Claims:
    search = f"mcts(agent={entrant!r}, simulations={SIMULATIONS})"
    seconds = []
    for seed in range(1 + TIMED_GAMES):
        table = arena.table(game, seed=seed)
        while not table.over:
            start, move = time.perf_counter(), table.choose(search)
            seconds += [time.perf_counter() - start] * (seed > 0 and len(table.legal) > 1)
            table.play(move)
    claim = f"a move takes {np.mean(seconds):.2f} s, and at most {max(seconds):.2f}"
    yield f"{claim}; the target is 1", max(seconds) < 1
    figure, holds = is_ahead(game, search, entrant, SEARCHED_GAMES[game])
    yield f"{game}: the search against its own agent {figure}", holds


class Tabulated(arena.Policy):
    """The search's mean choice in each situation of a small game, which random play has found."""

    name = "search"

    def __init__(self, game: str, entrant: str) -> None:
        model, found = arena.make(game, 1).model(), {}
        states, rng = model.start(500_000), np.random.default_rng(0)
        while len(states := states[model.show(states)[2] != arena.OVER]):
            obs, legal, _ = model.show(states)
            found |= {seen.tobytes(): state for seen, state in zip(obs, states, strict=True)}
            states = model.step(states, (legal * rng.random(legal.shape)).argmax(axis=1))[0]
        roots = np.array(list(found.values()), states.dtype).repeat(SEARCHES)
        guide = PolicyRollouts(arena.load(entrant, game))
        chances = improve(model, roots, np.arange(len(roots)), guide, SIMULATIONS).policy
        means = chances.reshape(len(found), SEARCHES, -1).mean(axis=1)
        self._chances = dict(zip(found, means, strict=True))

    def probabilities(self, obs, legal, player=None):
        return np.array([self._chances[seen.tobytes()] for seen in obs])


def exploitability(game: str, entrant: str) -> Claims:
    for agent in entrant, "rule":
        before, after = (
            arena.exploit(game, each).exploitability for each in (agent, Tabulated(game, agent))
        )
        print(f"{game}: exploitability of {agent} {before:.3f}, and with search {after:.3f}")
    yield from ()


CASES = {
    "hearts": ("hearts", beats_rule),
    "spades": ("spades", beats_rule),
    "gin-rummy": ("gin-rummy", beats_rule),
    "ismcts": ("hearts", beats_ismcts),
    "simple": ("gin-rummy", beats_simple),
    **{f"{game}-search": (game, gains_by_search) for game in SEARCHED_GAMES},
    **{f"{game}-search": (game, exploitability) for game in ("kuhn", "leduc")},
}


def trained(game: str, budget: str, seed: int, folder: str) -> str:
    out = f"{folder}/{game}-{budget}-{seed}"
    peak = max(watched_training(game, "--time", budget, "--seed", str(seed), "--out", out))
    claim = f"{game}, {budget}, seed {seed}: memory peaks at {peak / 1e9:.2f} GB; the target is 3"
    verdict(claim, peak < MEMORY_TARGET)
    return out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"from {', '.join(CASES)}")
    parser.add_argument("--agent", default="pretrained", help="to judge, in its game's cases")
    parser.add_argument("--time", help="train an agent for each game, on the defaults")
    parser.add_argument("--seed", type=int, default=0, help="of that training")
    parser.add_argument("--keep", help="a folder in which to keep the runs")
    options, agents = parser.parse_args(), {}
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    describe_machine("torch", "numba", "open_spiel")
    with tempfile.TemporaryDirectory() as scratch:
        for game, judge in (CASES[case] for case in options.cases or CASES):
            if options.time and game not in agents:
                agents[game] = trained(game, options.time, options.seed, options.keep or scratch)
            for claim, holds in judge(game, agents.get(game, options.agent)):
                verdict(claim, holds)


if __name__ == "__main__":
    main()

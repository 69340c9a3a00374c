"""What `resolve` gains over its own blueprint, what an exact best response wins, and its time."""

import argparse
import time

import numpy as np
from measuring import describe_machine, peak_memory, spread, standing, verdict
from scipy.stats import sem

import arena
from arena.core.sampling import sample
from arena.core.step import OVER
from arena.games.builtin.holdem.betting import RIVER, ROUNDS
from arena.games.catalog import find_game
from arena.poker.ranges import facing

GAME = "nolimit-holdem"
MBB = 500  # for a chip, at blinds of 1 and 2
MOST_SECONDS, MOST_MEGABYTES = 3, 1000


def first_decisions(game, agent, round_, hands):
    """Where the agent plays itself: each hand's first decision in this round, for one seat."""
    rng, tables, seats = np.random.default_rng(0), game.model().start(hands), np.arange(hands) % 2
    found = []
    while len(tables):
        hit = (tables["round"] == round_) & (tables["player"] == seats)
        found += list(tables[hit])
        tables = game.after(tables, sample(agent.probabilities(*game.show(tables)), rng))
        going = ~hit & (tables["player"] != OVER)
        tables, seats = tables[going], seats[going]
    return found


def exact(game, name, hands):
    """With both whole ranges, so only the choice of subgames is sampled."""
    resolver, rows = arena.load(name, game), []
    for state in first_decisions(game, resolver.guide, RIVER, hands):
        subgame, seat = resolver.position(state).game, int(state["player"])
        own, likely = subgame.cfr.weights[[seat, 1 - seat]].astype(float)
        subgame.play_as(game, resolver.guide, 1 - seat)
        values, best = [subgame.cfr.mean_value(seat)], [subgame.rivals_best()]
        subgame.play_as(game, resolver.guide, seat)
        values, best = [*values, subgame.cfr.mean_value(seat)], [*best, subgame.rivals_best()]
        more, met = (best[0] - best[1])[likely > 0], facing(own)[likely > 0]
        likely = likely[likely > 0]
        rows.append(
            [values[0] - values[1], likely @ more / (likely @ met), more.clip(0).sum() / met.sum()]
        )
    by_hand = MBB * np.pad(rows, ((0, hands - len(rows)), (0, 0)))
    gain, response, worst = zip(by_hand.mean(axis=0), 1.96 * sem(by_hand), strict=True)
    print(f"In {len(rows):,} river subgames of {hands:,} hands, in mbb for each hand dealt:")
    print("it gains {:+.0f} ± {:.0f} against its blueprint".format(*gain))
    verdict("an exact best response wins {:+.0f} ± {:.0f}".format(*response), sum(response) < 0)
    print("a rival's hands that do gain win {:+.1f} ± {:.1f}, if it holds any".format(*worst))


def timed(game, agent, hands):
    resolver = arena.load(f"resolve(agent={agent!r})", game)
    for round_ in RIVER - 1, RIVER:
        states, seconds = first_decisions(game, resolver.guide, round_, hands), []
        any(map(resolver.position, states))  # the first solution may have to compile
        for state in states:
            resolver._solved.clear()
            began = time.perf_counter()
            if resolver.position(state):
                seconds.append(time.perf_counter() - began)
        claim = f"it solves {len(seconds)} of {len(states)} first moves on the {ROUNDS[round_]}"
        verdict(f"{claim}, in {spread(seconds, '.2f')} s", max(seconds) < MOST_SECONDS)
    claim = f"memory peaks at {peak_memory():,.0f} MB; the target is {MOST_MEGABYTES:,}"
    verdict(claim, peak_memory() < MOST_MEGABYTES)


def played(name, agent, hands):
    own = standing(GAME, [name, agent], hands, estimator="aivat")
    claim = f"{MBB * own.mean:+.0f} ± {MBB * (own.high - own.mean):.0f} mbb"
    verdict(f"{claim} against its blueprint, over {hands:,} hands with AIVAT", own.low > 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["time", "exact", "play"])
    parser.add_argument("--agent", default="pretrained")
    parser.add_argument("--hands", type=int, default=20_000)
    options = parser.parse_args()
    describe_machine("numba")
    game, name = find_game(GAME), f"resolve(agent={options.agent!r},start=river)"
    if "time" in options.parts:
        timed(game, options.agent, options.hands // 100)
    if "exact" in options.parts:
        exact(game, name, options.hands // 10)
    if "play" in options.parts:
        played(name, options.agent, options.hands)


if __name__ == "__main__":
    main()

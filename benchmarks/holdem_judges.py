"""What exploiters win from a heads-up no-limit agent, and its dominated moves."""

import argparse
import warnings

from measuring import describe_machine, verdict

import arena

MBB = 500  # for a chip, at blinds of 1 and 2
PUBLISHED = 34_000
JUDGES = [  # big blinds, the method, and the most that it should win
    (100, "lbr", 100),
    (100, "lbr(start=preflop)", 100),
    (100, "lbr(sizes=many)", 500),
    (20, "lbr(sizes=many)", 500),
    (200, "lbr(sizes=many)", 500),
]
LEARNED = [  # the exploiter's menu, its games of training, and the most that it should win
    ([0.5, 1], 1_800_000, 0),
    ([0.5, 1], 20_000_000, 150),
    ([0.25, 0.5, 1, 2], 20_000_000, 150),
]


def won(blinds, entrant, method, hands, menu=(0.5, 1), **more):
    game = f"nolimit-holdem(stacks={2 * blinds},fractions={list(menu)})"
    found = arena.exploit(game, entrant, method=method, test_games=hands, **more)
    (bound,) = found.bounds
    return MBB * bound.mean, MBB * (bound.high - bound.mean), found.dominated


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entrant", nargs="?", default="pretrained")
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--learned", action="store_true", help="train exploiters instead")
    options = parser.parse_args()
    describe_machine("numba")
    warnings.filterwarnings("ignore", ".*was trained on")
    for menu, games, most in LEARNED * options.learned:
        mean, margin, _ = won(100, options.entrant, "learned", 1_000_000, menu, games=games)
        claim = f"after {games:,} games with raises of {menu}, it wins {mean:,.0f} ± {margin:,.0f}"
        verdict(f"{claim} mbb; the target is {most}", mean <= most)
    if options.learned:
        return
    mean, margin, _ = won(200, "call", "lbr(start=preflop,sizes=[1],hands=1326)", options.games)
    claim = f"from a bot that always calls it wins {mean:,.0f} ± {margin:,.0f} mbb"
    verdict(f"{claim}; {PUBLISHED:,} ± 500 is published", abs(mean - PUBLISHED) < margin + 500)
    for at, (blinds, method, most) in enumerate(JUDGES):
        mean, margin, counts = won(blinds, options.entrant, method, options.games, dominated=not at)
        claim = f"{method} at {blinds} big blinds wins {mean:,.0f} ± {margin:,.0f} mbb"
        verdict(f"{claim}; the target is {most}", mean <= most)
        for each in counts:
            claim = f"{each.move}: {each.made:,} times in {each.chances:,}; the target is 1%"
            verdict(claim, each.made <= each.chances / 100)


if __name__ == "__main__":
    main()

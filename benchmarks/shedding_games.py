"""Deep Monte Carlo on Dou Dizhu and UNO: how strong long trainings get."""

import argparse
import tempfile

import numpy as np
from judges import against_rlcard
from measuring import describe_machine, standing, verdict, watched_training

import arena
from arena.games.adapters.rlcard.bots import _rule_class
from arena.games.builtin.uno import CARD_OF, DRAW, NAME, PASS

MEMORY_TARGET = 3e9


class RLCardsUnoBot(arena.Policy):
    """RLCard's own agent at our table. Like RLCard's game, it draws only when it must."""

    name = "RLCard's"

    def __init__(self):
        from rlcard.games.uno.utils import ACTION_LIST

        self._names, self._agent = ACTION_LIST, _rule_class("uno_rule_models:UNORuleAgentV1")()

    def probabilities(self, obs, legal, player=None):
        chances, kept = np.zeros(legal.shape), np.random.get_state()  # noqa: NPY002
        np.random.seed(int(obs.sum()))  # noqa: NPY002
        for row, (seen, mask) in enumerate(zip(obs, legal, strict=True)):
            chances[row, self._choose(seen, np.flatnonzero(mask))] = 1
        np.random.set_state(kept)  # noqa: NPY002
        return chances

    def _choose(self, seen, actions):
        if actions[0] >= NAME:
            return NAME + seen[:52].reshape(4, 13).sum(axis=1).argmax()
        cards = [self._names[action] for action in actions if action not in (DRAW, PASS)]
        if not cards:
            return DRAW
        names = [self._names[list(CARD_OF).index(card)] for card in np.flatnonzero(seen[:54])]
        hand = np.repeat(names, seen[:54][seen[:54] > 0]).tolist()
        state = {"raw_legal_actions": cards, "raw_obs": {"hand": hand}}
        return self._names.index(self._agent.step(state))


def payoff(game, entrant, rival, games):
    own, name = standing(game, [entrant, rival], games), getattr(rival, "name", rival)
    return own.low, f"{own.mean:+.4f} ± {own.mean - own.low:.4f} against {name}"


def bots(_):
    share, told = against_rlcard(arena.load("rule", "doudizhu"))
    verdict(f"Dou Dizhu's rule {told} against RLCard's", share > 50)
    low, told = payoff("uno", "rule", RLCardsUnoBot(), 40_000)
    verdict(f"UNO's rule earns {told}", low > 0)


def evaluate_doudizhu(run):
    share, told = against_rlcard(arena.load(run, "doudizhu"))
    verdict(f"{told} against RLCard's bot; the target is 85%", share >= 85)
    own = standing("doudizhu", [run, "rule"], 20_000)
    share, margin = (1 + own.mean) / 2, (own.high - own.low) / 4  # a game pays 1 or -1
    verdict(f"wins {share:.1%} ± {100 * margin:.1f} against rule; the target is 62%", share >= 0.62)


def evaluate_uno(run):
    low, told = payoff("uno", run, "rule", 400_000)
    verdict(told, low > 0)


def strength(game, budget, evaluate, options):
    if options.entrant:
        return evaluate(options.entrant)
    budget = options.time or budget
    for seed in range(options.seeds or 1):
        with tempfile.TemporaryDirectory() as scratch:
            out = f"{options.keep or scratch}/{game}-{seed}"
            peak = max(watched_training(game, "--time", budget, "--seed", str(seed), "--out", out))
            print(f"{game}, {budget}, seed {seed}")
            evaluate(out)
            verdict(f"memory peaks at {peak / 1e9:.2f} GB; the target is 3", peak < MEMORY_TARGET)


PARTS = {
    "bots": bots,
    "uno": lambda options: strength("uno", "10m", evaluate_uno, options),
    "doudizhu": lambda options: strength("doudizhu", "1h", evaluate_doudizhu, options),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"from {', '.join(PARTS)}")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--time", help="of each training, in place of the part's own")
    parser.add_argument("--keep", help="a folder in which to keep the runs")
    parser.add_argument("--entrant", help="an entrant to evaluate, in place of training one")
    given = parser.parse_args()
    describe_machine("torch", "numba", "rlcard")
    for part in given.parts or PARTS:
        PARTS[part](given)

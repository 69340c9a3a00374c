"""What a short training on the defaults reaches, by a judge that arena did not write."""

import tempfile

from judges import against_openspiel, against_rlcard
from measuring import SEEDS, apart, cases, spread
from peers import openspiel_nfsp

import arena

DEALS = 1000


def exploitability(game, run):
    return arena.exploit(game, run).exploitability


def wins_against_mcts(game, run):
    return 100 * (against_openspiel("openspiel:connect_four", arena.load(run)) > 0).mean()


def wins_against_rlcard(game, run):
    return against_rlcard(arena.load(run, game), DEALS)[0]


CASES = {  # the seconds of training, the judge, its name, and the form of its figure
    "connect-four": (
        60,
        wins_against_mcts,
        "% won against OpenSpiel's MCTS, 1,000 rollouts",
        ".1f",
    ),
    "doudizhu": (60, wins_against_rlcard, "% won against RLCard's rule bot", ".1f"),
    "leduc": (120, exploitability, "Exact exploitability; lower is better", ".4f"),
}


def trained(game, seed):
    seconds, judge, _, _ = CASES[game]
    with tempfile.TemporaryDirectory() as out:
        arena.train(game, time=seconds, seed=seed, out=out, progress=False)
        return judge(game, out)


@cases(CASES)
def strength(game):
    seconds, _, measure, form = CASES[game]
    result = spread([apart(trained, game, seed) for seed in SEEDS], form)
    if game == "leduc":
        peer = apart(openspiel_nfsp, "leduc_poker", seconds, 0)
        result += f"; OpenSpiel's NFSP: {peer.score:.2f}"
    yield {"Game": f"`{game}`", "Training": f"{seconds} s", "Measure": measure, "Result": result}

"""Deep Monte Carlo on Dou Dizhu and UNO: its speed beside RLCard's, and how strong it gets."""

import argparse
import csv
import logging
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import numpy as np
from measuring import describe_machine, spread, standing, verdict, watched_training
from scipy.stats import sem

import arena
from arena.core.streams import EVALUATION_DEALS
from arena.games.adapters.rlcard.bots import _rule_class
from arena.games.builtin.uno import CARD_OF, DRAW, NAME, PASS

DEALS = 2000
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


def count_rlcards_games(folder, actors):
    """RLCard's trainer with its own defaults. Each actor notes the end of each game."""
    import rlcard
    from rlcard.agents.dmc_agent import DMCTrainer

    logging.disable()
    env = Noting(rlcard.make("doudizhu", {"seed": random.randrange(1000)}), Path(folder, "games"))
    DMCTrainer(env, savedir=folder, num_actors=actors).start()


class Noting:
    def __init__(self, env, path):
        self.env, self.path = env, path

    def __getattr__(self, name):
        return getattr(vars(self).get("env"), name)

    def run(self, is_training):
        played = self.env.run(is_training=is_training)
        with self.path.open("a") as file:
            print(time.time(), file=file)
        return played


def rlcard_speed(actors, seconds):
    with tempfile.TemporaryDirectory() as folder:
        command, notes = (
            [sys.executable, __file__, "--peer", folder, str(actors)],
            Path(folder, "games"),
        )
        quiet = {"stdout": subprocess.DEVNULL, "start_new_session": True}
        with subprocess.Popen(
            command, env=os.environ | {"OMP_NUM_THREADS": "1"}, **quiet
        ) as trainer:
            try:
                while not notes.exists() and trainer.poll() is None:
                    time.sleep(0.2)
                time.sleep(seconds)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(trainer.pid, signal.SIGKILL)
        ends = np.loadtxt(notes)
    ends = ends[ends > ends.min() + seconds / 4]  # once all actors have started
    return (len(ends) - 1) / np.ptp(ends)


def arena_speed(seed, seconds):
    with tempfile.TemporaryDirectory() as out:
        flags = "--time", str(seconds), "--seed", str(seed), "--set", "train.evaluations=1"
        watched_training("doudizhu", *flags, "--out", out)
        with Path(out, "metrics.csv").open() as file:
            return float(next(csv.DictReader(file))["games_per_second"])


def speed(options):
    speeds = {"arena": [], "RLCard, 1 actor": [], "RLCard, 2 actors": []}
    for seed in range(options.seeds or 3):
        measured = (
            arena_speed(seed, options.seconds),
            *(rlcard_speed(n, options.seconds) for n in (1, 2)),
        )
        for each, figure in zip(speeds.values(), measured, strict=True):
            each.append(figure)
    for who, measured in speeds.items():
        print(f"{who:18}{spread(measured, ',.1f')} games a second")
    ours, *theirs = map(median, speeds.values())
    verdict(f"{ours / max(theirs):.1f}x RLCard's best; the target is 30x", ours >= 30 * max(theirs))


def against_rlcard(policy):
    """In RLCard's engine, each deal once as the landlord and once as the peasants."""
    bot, deals = arena.load("rule", "rlcard:doudizhu"), EVALUATION_DEALS + np.arange(DEALS)
    with arena.make("rlcard:doudizhu") as env:
        parts = np.array_split(deals, DEALS // 100)
        landlord = np.concatenate([env.run([policy, bot, bot], part)[1][:, 0] for part in parts])
        peasants = np.concatenate([env.run([bot, policy, policy], part)[1][:, 1] for part in parts])
    won = 50 * (landlord + peasants)
    sides = f"{landlord.mean():.1%} as the landlord, {peasants.mean():.1%} as the peasants"
    return won.mean(), f"wins {won.mean():.1f}% ± {1.96 * sem(won):.1f} ({sides})"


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
    "speed": speed,
    "bots": bots,
    "uno": lambda options: strength("uno", "10m", evaluate_uno, options),
    "doudizhu": lambda options: strength("doudizhu", "1h", evaluate_doudizhu, options),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"from {', '.join(PARTS)}")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--seconds", type=float, default=30, help="of each measurement of speed")
    parser.add_argument("--time", help="of each training, in place of the part's own")
    parser.add_argument("--keep", help="a folder in which to keep the runs")
    parser.add_argument("--entrant", help="an entrant to evaluate, in place of training one")
    parser.add_argument("--peer", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.peer:
        count_rlcards_games(given.peer[0], int(given.peer[1]))
    describe_machine("torch", "numba", "rlcard")
    for part in given.parts or PARTS:
        PARTS[part](given)

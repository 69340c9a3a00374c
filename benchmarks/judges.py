"""Matches against other libraries' bots, in those libraries' own engines."""

import numpy as np
import pyspiel
from scipy.stats import sem

import arena
from arena.core.streams import EVALUATION_DEALS

GAMES, DEALS = 200, 2000


def from_both_sides(game: str, agent: arena.Policy, rival: arena.Policy) -> np.ndarray:
    deals = EVALUATION_DEALS + np.arange(GAMES // 2)
    with arena.make(game, len(deals)) as env:
        first, second = env.run([agent, rival], deals)[1], env.run([rival, agent], deals)[1]
    return np.append(first[:, 0], second[:, 1])


def against_openspiel(game: str, agent: arena.Policy) -> np.ndarray:
    """Against its MCTS with 1,000 rollouts a move, in its own game."""
    rules = pyspiel.load_game(game.removeprefix("openspiel:"))
    bot = pyspiel.MCTSBot(
        rules, pyspiel.RandomRolloutEvaluator(1, 0), 2, 1000, 1000, True, 0, False
    )
    return from_both_sides(game, agent, arena.from_openspiel_bot(bot, game))


def against_rlcard(policy, count=DEALS):
    """In RLCard's engine, each deal once as the landlord and once as the peasants."""
    bot, deals = arena.load("rule", "rlcard:doudizhu"), EVALUATION_DEALS + np.arange(count)
    with arena.make("rlcard:doudizhu") as env:
        parts = np.array_split(deals, count // 100)
        landlord = np.concatenate([env.run([policy, bot, bot], part)[1][:, 0] for part in parts])
        peasants = np.concatenate([env.run([bot, policy, policy], part)[1][:, 1] for part in parts])
    won = 50 * (landlord + peasants)
    sides = f"{landlord.mean():.1%} as the landlord, {peasants.mean():.1%} as the peasants"
    return won.mean(), f"wins {won.mean():.1f}% ± {1.96 * sem(won):.1f} ({sides})"

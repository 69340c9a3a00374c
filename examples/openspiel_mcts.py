"""A plugin: OpenSpiel's own tree search as the entrant `openspiel-mcts`, for Connect Four.

arena tournament openspiel:connect_four RUN openspiel-mcts --plugin examples/openspiel_mcts.py
"""

import random

import pyspiel

import arena

ROLLOUTS = 1000  # for each move


def searcher(seat):
    """arena seeds `random` for each game, so a tournament's seed fixes the bot's too."""
    game, seed = pyspiel.load_game("connect_four"), random.getrandbits(31)
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(game, rollouts, 2, ROLLOUTS, 1000, True, seed, False)


bot = arena.from_openspiel_bot(searcher, "openspiel:connect_four")
arena.register("policy", "openspiel-mcts", bot)

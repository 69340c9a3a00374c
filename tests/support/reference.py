"""OpenSpiel, as the tests' independent judge."""

import numpy as np
import pyspiel
from open_spiel.python.algorithms import exploitability
from open_spiel.python.policy import TabularPolicy


def spiel_game(name, players=2):
    return pyspiel.load_game(f"{name}_poker", {"players": players})


def nash_conv(game, policy):
    table = TabularPolicy(game)
    obs = np.array([state.information_state_tensor() for state in table.states], np.uint8)
    probabilities = policy.probabilities(obs, table.legal_actions_mask.astype(bool)).astype(float)
    table.action_probability_array = probabilities / probabilities.sum(axis=1, keepdims=True)
    return exploitability.nash_conv(game, table, use_cpp_br=game.num_players() == 2)

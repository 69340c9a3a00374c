"""Guesses about PettingZoo's games, from which their default settings follow."""

SECONDS_A_MOVE = 150e-6
MEASURED_MOVES = 300

"""Guesses at the speed of OpenSpiel's games, from which their default settings follow."""

from arena.games.profile import GameProfile

# The random moves by which a game is measured, and the seconds that each takes.
IN_PYTHON, IN_CPP = (400, 100e-6), (4000, 4e-6)

SOLVING = {"bridge": 0.03, "bridge_uncontested_bidding": 0.3}
"""Seconds a move. These solve each deal for its payoff, so measuring them would take minutes."""
BIDDING = GameProfile(moves=8, unit=500)
"""Stands in for that measurement."""

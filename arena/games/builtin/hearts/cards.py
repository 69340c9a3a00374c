"""The cards that count, and the actions: those go by rank, and then by suit, as in OpenSpiel."""

import numpy as np

from arena.games.builtin.tricks.play import CARDS, DECK, HEARTS, RANKS, SUIT_BITS

TWO_OF_CLUBS, QUEEN = DECK.index("2C"), DECK.index("QS")
POINTS = (np.arange(CARDS) // RANKS == HEARTS) + 13 * (np.arange(CARDS) == QUEEN)
ALL_POINTS = int(POINTS.sum())
POINT_BITS = int(SUIT_BITS[HEARTS]) | 1 << QUEEN
CARD_OF = np.arange(CARDS).reshape(4, RANKS).T.flatten()
ACTION_OF = CARD_OF.argsort()
ACTIONS = tuple(DECK[card] for card in CARD_OF)
DIRECTIONS = ("hold", "left", "across", "right")
"""By the number of seats that a pass goes on."""
PASSED, NONE = 3, -1

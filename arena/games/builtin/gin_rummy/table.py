"""The table's fields, the phases of a hand, and the actions."""

import numpy as np

from arena.games.builtin.gin_rummy.melds import CARDS, DECK, MELDS, named

SEATS, HELD, MOST_MELDS = 2, 10, 3
WALL_CARDS = 2  # of the stock, which are never drawn
DRAW_UPCARD, DRAW_STOCK, PASS, KNOCK, MELD = range(CARDS, CARDS + 5)
ACTIONS = (
    *(*DECK, "draw upcard", "draw stock", "pass", "knock"),
    *(" ".join(named(meld)) for meld in MELDS),
)
PHASES = ("offer", "draw", "discard", "wall", "knock", "meld", "lay off", "defend")
"""The first upcard is on offer. At the wall the upcard may be taken only to knock. The knocker
discards and melds, and then the defender lays off and melds."""
OFFER, DRAW, DISCARD, WALL, KNOCKING, MELDING, LAYING_OFF, DEFENDING = range(len(PHASES))
MOST_UPCARDS, _MOST_MOVES = 50, 192

TABLE = np.dtype(
    [
        # Sets of cards:
        ("hand", np.int64, SEATS),
        ("known", np.int64, SEATS),  # of the hand, to the other seat
        ("thrown", np.int64, SEATS),
        ("declined", np.int64, SEATS),  # upcards that the seat did not take
        ("buried", np.int64),  # under the upcard
        ("laid_off", np.int64),
        ("melds", np.int16, (SEATS, MOST_MELDS)),
        *((option, np.int16) for option in ("limit", "gin_bonus", "undercut_bonus", "strict")),
        ("player", np.int8),
        ("phase", np.int8),
        ("upcard", np.int8),
        ("taken", np.int8),  # the upcard that the seat to act has just taken
        ("returned", np.int8),  # whether the last discard was such a card
        ("upcards", np.int8),  # that have been taken since the offer
        ("knocker", np.int8),
        ("dealt", np.int8),
        ("deck", np.int8, CARDS),  # in the order of the deal: the hands, the upcard, the stock
        ("moves", np.uint8),
        ("history", np.uint8, _MOST_MOVES),
        ("movers", np.int8, _MOST_MOVES),
    ],
    align=True,
)
